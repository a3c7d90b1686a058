format_version: 1
domain: restaurant_kitchen
tools:
  - {name: loadLunchMenu, description: "Loads the recipes on the lunch menu.", needs: [recipe_book], gives: recipes}
  - {name: loadDinnerMenu, description: "Loads the recipes on the dinner menu.", needs: [recipe_book], gives: recipes}
  - {name: loadTastingMenu, description: "Loads the recipes on the tasting menu.", needs: [recipe_book], gives: recipes, parameters: [{name: courses, type: integer, description: "Number of courses."}]}
  - {name: coversFromBookings, description: "Counts expected diners from reservations.", needs: [front_of_house], gives: covers, parameters: [{name: day, type: string, description: "Day of service."}]}
  - {name: coversFromHistory, description: "Predicts diners from past weeks' trade.", needs: [front_of_house], gives: covers, parameters: [{name: weeks, type: integer, description: "Past weeks used."}]}
  - {name: scaleRecipes, description: "Multiplies recipes up to the expected diners.", needs: [recipes, covers], gives: batch_quantities, parameters: [{name: spare_percent, type: number, description: "Extra made as a margin."}]}
  - {name: prepByStation, description: "Lists preparation jobs for each section of the kitchen.", needs: [batch_quantities], gives: prep_list, parameters: [{name: stations, type: array, description: "Sections included."}]}
  - {name: prepByClock, description: "Lists preparation jobs in time order before service.", needs: [batch_quantities], gives: prep_list, parameters: [{name: service_time, type: string, description: "When service starts, as HH:MM."}]}
  - {name: printPrep, description: "Prints the prep list on paper.", needs: [prep_list], gives: prep_receipt, side_effect: true, parameters: [{name: copies, type: integer, description: "Number of copies."}]}
  - {name: showPrepOnScreens, description: "Shows the prep list on the kitchen displays.", needs: [prep_list], gives: prep_receipt, side_effect: true}
  - {name: findShortfall, description: "Lists the ingredients that the larder lacks.", needs: [batch_quantities, larder_count], gives: shopping_list}
  - {name: orderFromWholesaler, description: "Buys ingredients from the national wholesaler.", needs: [shopping_list], gives: order_receipt, side_effect: true, parameters: [{name: allow_substitutes, type: boolean, description: "Whether similar products may be sent."}]}
  - {name: orderFromGrowers, description: "Buys ingredients from local farms.", needs: [shopping_list], gives: order_receipt, side_effect: true}
  - {name: costIngredients, description: "Costs each dish from its ingredients alone.", needs: [recipes], gives: dish_costs}
  - {name: costWithLabour, description: "Costs each dish including cooks' time and energy.", needs: [recipes], gives: dish_costs, parameters: [{name: hourly_wage, type: number, description: "Cost of an hour's work."}]}
  - {name: priceToMargin, description: "Sets menu prices to reach a gross margin.", needs: [dish_costs], gives: prices, parameters: [{name: margin_percent, type: number, description: "Wanted margin."}]}
  - {name: priceToRivals, description: "Sets menu prices in line with nearby restaurants.", needs: [dish_costs], gives: prices}
  - {name: updateTills, description: "Loads prices into the tills.", needs: [prices], gives: till_receipt, side_effect: true}
  - {name: labelAllergens, description: "Notes the allergens in each dish.", needs: [recipes], gives: dish_labels, parameters: [{name: allergens, type: array, description: "Allergens to look for."}]}
  - {name: labelCalories, description: "Notes the energy and nutrients in each dish.", needs: [recipes], gives: dish_labels}
  - {name: layOutMenu, description: "Designs the guests' menu with prices and labels.", needs: [prices, dish_labels], gives: menu_card, parameters: [{name: large_print, type: boolean, description: "Whether big type is used."}]}
  - {name: publishMenuOnline, description: "Puts the menu on the restaurant's website.", needs: [menu_card], gives: web_receipt, side_effect: true}
