format_version: 1
domain: brewery
tools:
  - {name: house_recipe_lookup, description: "Finds one of the brewery's recipes by the beer's name.", gives: recipe, parameters: [{name: beer_name, type: string, description: "Name of the beer."}]}
  - {name: bestselling_recipe_selection, description: "Selects the recipe of the beer that sells most in the taproom.", gives: recipe}
  - {name: seasonal_recipe_selection, description: "Selects the recipes planned for the coming season.", gives: recipe}
  - {name: grain_bill_scaling, description: "Scales a recipe's malt and hop quantities to a target volume.", needs: [recipe], gives: ingredient_list, parameters: [{name: litres, type: number, description: "Target volume in litres."}]}
  - {name: ingredient_shortage_check, description: "Compares an ingredient list with the store room and reports what is missing.", needs: [ingredient_list], gives: shortage}
  - {name: supplier_order_placement, description: "Orders missing ingredients from a supplier.", needs: [shortage], gives: purchase_order, side_effect: true, parameters: [{name: supplier, type: string, description: "Supplier's name."}]}
  - {name: empty_fermenter_selection, description: "Selects a fermentation tank that is currently empty.", gives: tank}
  - {name: numbered_fermenter_lookup, description: "Finds a fermentation tank by its number.", gives: tank, parameters: [{name: tank_number, type: integer, description: "Number on the tank."}]}
  - {name: tank_cleaning_cycle, description: "Runs the clean-in-place cycle on a tank.", needs: [tank], gives: cleaning, side_effect: true, parameters: [{name: minutes, type: integer, description: "Length of the cycle in minutes."}]}
  - {name: tank_temperature_adjustment, description: "Changes the temperature at which a tank is held.", needs: [tank], gives: setpoint, side_effect: true, parameters: [{name: celsius, type: number, description: "Temperature in degrees Celsius."}]}
  - {name: brew_day_scheduling, description: "Schedules a recipe to be brewed into a tank.", needs: [recipe, tank], gives: brew_day, side_effect: true, parameters: [{name: date, type: string, description: "Day of the brew."}]}
  - {name: batch_code_lookup, description: "Finds a batch of beer by its code.", gives: batch, parameters: [{name: batch_code, type: string, description: "Code of the batch."}]}
  - {name: stalled_batch_detection, description: "Finds batches whose fermentation has stopped too early.", gives: batch}
  - {name: conditioned_batch_selection, description: "Selects batches that have finished conditioning and can be packaged.", gives: batch}
  - {name: gravity_log_retrieval, description: "Retrieves the specific gravity readings of a batch.", needs: [batch], gives: gravity_log}
  - {name: alcohol_content_calculation, description: "Calculates alcohol by volume from gravity readings.", needs: [gravity_log], gives: abv}
  - {name: dry_hop_addition, description: "Adds hops to a batch in the fermenter.", needs: [batch], gives: hop_addition, side_effect: true, parameters: [{name: varieties, type: array, description: "Hop varieties."}, {name: kilograms, type: number, description: "Total weight in kilograms."}]}
  - {name: microbiology_lab_test, description: "Tests a batch for bacteria and wild yeast.", needs: [batch], gives: quality_result}
  - {name: tasting_panel_review, description: "Has the staff panel taste a batch and score its flavour.", needs: [batch], gives: quality_result}
  - {name: keg_filling_run, description: "Packages a batch into kegs.", needs: [batch], gives: packaged_beer, side_effect: true, parameters: [{name: count, type: integer, description: "Number of containers."}]}
  - {name: canning_run, description: "Packages a batch into cans.", needs: [batch], gives: packaged_beer, side_effect: true, parameters: [{name: count, type: integer, description: "Number of containers."}, {name: pasteurise, type: boolean, description: "Whether to pasteurise."}]}
  - {name: excise_duty_declaration, description: "Declares the alcohol tax due on packaged beer.", needs: [packaged_beer, abv], gives: duty_return, side_effect: true}
