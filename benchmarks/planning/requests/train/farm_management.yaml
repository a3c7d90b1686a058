format_version: 1
domain: farm_management
tools:
  - {name: select_cereal_fields, description: "Lists the fields under wheat, barley or oats.", needs: [farm_map], gives: fields, parameters: [{name: min_hectares, type: number, description: "Smallest field."}]}
  - {name: select_orchards, description: "Lists the blocks of fruit trees.", needs: [farm_map], gives: fields}
  - {name: select_pastures, description: "Lists the grazing fields.", needs: [farm_map], gives: fields, parameters: [{name: min_hectares, type: number, description: "Smallest field."}]}
  - {name: satellite_survey, description: "Maps crop health from satellite images.", needs: [fields], gives: crop_map, parameters: [{name: max_cloud_percent, type: integer, description: "Most cloud accepted."}]}
  - {name: drone_survey, description: "Maps crop health in close detail from a drone flight.", needs: [fields], gives: crop_map, parameters: [{name: altitude_m, type: integer, description: "Flying height."}]}
  - {name: spot_weeds, description: "Outlines patches of weeds.", needs: [crop_map], gives: problem_zones}
  - {name: spot_fungus, description: "Outlines patches of fungal disease.", needs: [crop_map], gives: problem_zones}
  - {name: spot_insects, description: "Outlines patches of insect damage.", needs: [crop_map], gives: problem_zones}
  - {name: organic_treatment, description: "Plans a treatment with products allowed in organic farming.", needs: [problem_zones], gives: spray_plan, parameters: [{name: buffer_m, type: number, description: "Untreated strip beside water."}]}
  - {name: synthetic_treatment, description: "Plans a treatment with conventional chemicals.", needs: [problem_zones], gives: spray_plan, parameters: [{name: buffer_m, type: number, description: "Untreated strip beside water."}]}
  - {name: load_sprayer, description: "Sends a spray plan to the farm's own sprayer.", needs: [spray_plan], gives: spray_receipt, side_effect: true}
  - {name: book_spray_contractor, description: "Books a contractor to carry out a spray plan.", needs: [spray_plan], gives: spray_receipt, side_effect: true, parameters: [{name: day, type: string, description: "Day of the work."}]}
  - {name: read_moisture_probes, description: "Reads how wet the soil is.", needs: [fields], gives: moisture, parameters: [{name: depth_cm, type: integer, description: "Depth of reading."}]}
  - {name: full_irrigation_plan, description: "Plans watering that meets the crop's whole need.", needs: [moisture], gives: water_plan}
  - {name: deficit_irrigation_plan, description: "Plans the least watering that keeps the crop alive.", needs: [moisture], gives: water_plan}
  - {name: program_pumps, description: "Sets the pumps to follow a watering plan.", needs: [water_plan], gives: pump_receipt, side_effect: true, parameters: [{name: night_only, type: boolean, description: "Whether pumps run only at night."}]}
  - {name: fetch_soil_tests, description: "Fetches laboratory results for soil nutrients.", needs: [fields], gives: soil_tests, parameters: [{name: nutrients, type: array, description: "Nutrients wanted."}]}
  - {name: flat_rate_feeding, description: "Works out one fertiliser rate for each whole field.", needs: [soil_tests], gives: fertiliser_plan}
  - {name: variable_rate_feeding, description: "Works out fertiliser rates that vary within each field.", needs: [soil_tests, crop_map], gives: fertiliser_plan}
  - {name: order_fertiliser, description: "Buys the fertiliser that a plan calls for.", needs: [fertiliser_plan], gives: order_receipt, side_effect: true, parameters: [{name: merchant, type: string, description: "Seller."}]}
  - {name: forecast_yield, description: "Predicts the tonnes that each field will give.", needs: [crop_map], gives: yield_forecast}
  - {name: schedule_harvest, description: "Sets the order and dates of harvesting.", needs: [yield_forecast], gives: harvest_plan, parameters: [{name: crews, type: integer, description: "Teams at work."}]}
