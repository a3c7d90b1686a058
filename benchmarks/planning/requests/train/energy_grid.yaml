format_version: 1
domain: energy_grid
tools:
  - {name: meters.household, description: "Reads consumption from household smart meters.", needs: [metering_hub], gives: load_history, parameters: [{name: region, type: string, description: "Area of the grid."}]}
  - {name: meters.industrial, description: "Reads consumption from factories and other large sites.", needs: [metering_hub], gives: load_history, parameters: [{name: region, type: string, description: "Area of the grid."}]}
  - {name: weather.fetch, description: "Fetches the forecast of wind, sun and temperature.", needs: [weather_service], gives: weather, parameters: [{name: hours_ahead, type: integer, description: "Length of the forecast."}]}
  - {name: demand.typical, description: "Forecasts the most likely demand.", needs: [load_history, weather], gives: demand_forecast}
  - {name: demand.extreme, description: "Forecasts demand in a one-in-twenty peak.", needs: [load_history, weather], gives: demand_forecast}
  - {name: renewables.wind, description: "Forecasts the output of wind farms.", needs: [weather], gives: green_forecast, parameters: [{name: include_offshore, type: boolean, description: "Whether farms at sea count."}]}
  - {name: renewables.solar, description: "Forecasts the output of solar parks.", needs: [weather], gives: green_forecast}
  - {name: dispatch.cheapest, description: "Schedules power stations for the lowest cost.", needs: [demand_forecast, green_forecast], gives: generation_schedule, parameters: [{name: reserve_mw, type: number, description: "Spare capacity held."}]}
  - {name: dispatch.cleanest, description: "Schedules power stations for the lowest emissions.", needs: [demand_forecast, green_forecast], gives: generation_schedule, parameters: [{name: reserve_mw, type: number, description: "Spare capacity held."}]}
  - {name: plants.instruct, description: "Sends the schedule to the power stations.", needs: [generation_schedule], gives: instruction_receipt, side_effect: true}
  - {name: market.day_ahead, description: "Offers the scheduled power in tomorrow's auction.", needs: [generation_schedule], gives: bid_receipt, side_effect: true, parameters: [{name: floor_price, type: number, description: "Lowest price accepted."}]}
  - {name: market.intraday, description: "Offers the scheduled power in same-day trading.", needs: [generation_schedule], gives: bid_receipt, side_effect: true, parameters: [{name: floor_price, type: number, description: "Lowest price accepted."}]}
  - {name: study.thermal, description: "Finds lines that the schedule would overload.", needs: [generation_schedule, network_model], gives: violations, parameters: [{name: loading_percent, type: integer, description: "Highest loading allowed."}]}
  - {name: study.voltage, description: "Finds substations whose voltage would leave its limits.", needs: [generation_schedule, network_model], gives: violations}
  - {name: study.contingency, description: "Finds what would fail if any one line tripped.", needs: [generation_schedule, network_model], gives: violations}
  - {name: relief.batteries, description: "Plans battery charging and discharging to clear violations.", needs: [violations], gives: relief_plan, parameters: [{name: sites, type: array, description: "Battery sites used."}]}
  - {name: relief.demand_response, description: "Plans paid cuts in customers' use to clear violations.", needs: [violations], gives: relief_plan, parameters: [{name: max_minutes, type: integer, description: "Longest cut."}]}
  - {name: relief.switching, description: "Plans rerouting of power to clear violations.", needs: [violations], gives: relief_plan}
  - {name: control_room.submit, description: "Hands a relief plan to the control room.", needs: [relief_plan], gives: control_receipt, side_effect: true}
  - {name: carbon.calculate, description: "Computes the emissions of a schedule.", needs: [generation_schedule], gives: emissions}
  - {name: carbon.publish, description: "Posts emissions on the public dashboard.", needs: [emissions], gives: emissions_receipt, side_effect: true}
  - {name: carbon.file, description: "Files emissions with the energy regulator.", needs: [emissions], gives: emissions_receipt, side_effect: true, parameters: [{name: licence, type: string, description: "Licence number."}]}
