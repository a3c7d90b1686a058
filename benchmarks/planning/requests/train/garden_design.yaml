format_version: 1
domain: garden_design
tools:
  - {name: open_site, description: "Open a saved garden by project name.", gives: site, parameters: [{name: project, type: string, description: "Project name."}]}
  - {name: import_survey, description: "Load a site from a survey file.", gives: site, parameters: [{name: path, type: string, description: "DXF or DWG file."}]}
  - {name: create_blank_site, description: "Start an empty rectangular plot.", gives: site, parameters: [{name: length_m, type: number, description: "Length in metres."}, {name: width_m, type: number, description: "Width in metres."}]}
  - {name: map_sun, description: "Map sun and shade.", needs: [site], gives: sun_map, parameters: [{name: month, type: string, description: "Month to model."}]}
  - {name: get_soil, description: "Soil type and pH.", needs: [site], gives: soil}
  - {name: search_plants, description: "Find plants by name.", gives: plants, parameters: [{name: names, type: array, description: "Common or Latin names."}]}
  - {name: list_native_plants, description: "Plants native to a region.", gives: plants, parameters: [{name: region, type: string, description: "Region name."}]}
  - {name: list_drought_plants, description: "Drought-tolerant plants.", gives: plants}
  - {name: match_plants_to_site, description: "Plants suited to the light and soil.", needs: [sun_map, soil], gives: plants}
  - {name: check_toxicity, description: "Flag plants poisonous to pets or children.", needs: [plants], gives: toxicity}
  - {name: get_bloom_calendar, description: "Flowering times by month.", needs: [plants], gives: bloom_calendar}
  - {name: layout_formal, description: "Symmetrical planting plan.", needs: [site, plants], gives: layout}
  - {name: layout_naturalistic, description: "Informal planting plan in drifts.", needs: [site, plants], gives: layout}
  - {name: design_irrigation, description: "Plan drip lines and sprinklers.", needs: [layout], gives: irrigation}
  - {name: render_3d, description: "Perspective view of a layout.", needs: [layout], gives: drawing, parameters: [{name: growth_years, type: integer, description: "Years of growth to show."}]}
  - {name: render_plan_view, description: "Overhead scale drawing.", needs: [layout], gives: drawing, parameters: [{name: labels, type: boolean, description: "Show plant names."}]}
  - {name: estimate_cost, description: "Price a layout.", needs: [layout], gives: estimate}
  - {name: order_plants, description: "Order a layout's plants.", needs: [layout], gives: order, side_effect: true, parameters: [{name: nursery, type: string, description: "Supplier name."}]}
  - {name: share_drawing, description: "Send a drawing to a client.", needs: [drawing], gives: share, side_effect: true, parameters: [{name: recipient, type: string, description: "Name or email."}]}
