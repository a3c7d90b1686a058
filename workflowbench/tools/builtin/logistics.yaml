format_version: 1
domain: logistics
artifacts:
  warehouse_system: the warehouse system
  carrier_account: the carrier account
  fleet_registry: the fleet registry
  road_map: the road map
  shipment_requests: shipment requests
  stock_levels: stock levels
  stock_allocation: a stock allocation
  packing_plan: a packing plan
  freight_quotes: freight quotes
  chosen_service: a chosen carrier service
  shipping_documents: shipping documents
  carrier_booking_receipt: a receipt for the carrier booking
  delivery_stops: delivery stops
  available_vehicles: available vehicles
  delivery_routes: delivery routes
  route_dispatch_receipt: a receipt for the dispatched routes
  reorder_quantities: reorder quantities
  purchasing_receipt: a receipt from purchasing
  transport_cost_comparison: a transport cost comparison
tools:
  - name: fetch_home_deliveries
    description: Fetches the shipments due to go to customers' homes.
    operation: fetch
    capability: home_delivery_lookup
    needs: [warehouse_system]
    gives: shipment_requests
    parameters:
      - name: ship_date
        type: string
        description: Date on which goods leave.
        examples: ["2025-04-14", "2025-08-04", "2025-11-24"]
    reliability: 0.93
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]
    requests:
      - handle the home deliveries
      - take the shipments going to consumers
  - name: read_home_delivery_edi
    alternative_to: fetch_home_deliveries
    description: Reads the shipments bound for customers' homes from the EDI mailbox.
    reliability: 0.82
    error_codes: [timeout, unavailable, credentials_expired]

  - name: fetch_store_transfers
    description: Fetches the shipments due to go to the company's own stores.
    operation: fetch
    capability: store_transfer_lookup
    needs: [warehouse_system]
    gives: shipment_requests
    parameters:
      - name: ship_date
        type: string
        description: Date on which goods leave.
        examples: ["2025-04-14", "2025-08-04", "2025-11-24"]
    reliability: 0.99
    error_codes: [unavailable, credentials_expired]
    requests:
      - handle the store transfers
      - take the shipments going to our own shops

  - name: fetch_on_hand_stock
    description: Fetches the quantities that are physically in a depot.
    operation: fetch
    capability: on_hand_stock_lookup
    needs: [warehouse_system]
    gives: stock_levels
    parameters:
      - name: depot_code
        type: string
        description: Code of the depot.
        examples: ["RTM-1", "ORD-2", "LHR-3"]
    reliability: 0.97
    error_codes: [timeout, credentials_expired]
    requests:
      - count only the stock on hand
      - go by what is on the shelves now

  - name: fetch_projected_stock
    description: Fetches a depot's quantities including goods that are on their way in.
    operation: fetch
    capability: projected_stock_lookup
    needs: [warehouse_system]
    gives: stock_levels
    parameters:
      - name: depot_code
        type: string
        description: Code of the depot.
        examples: ["RTM-1", "ORD-2", "LHR-3"]
    reliability: 0.95
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - count incoming stock as well
      - go by the stock we will have once inbound goods arrive
  - name: query_available_to_promise
    alternative_to: fetch_projected_stock
    description: Asks the planning service for a depot's stock including inbound goods.
    reliability: 0.96
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]

  - name: allocate_oldest_stock_first
    description: Allocates stock to shipments in the order in which it was received.
    operation: join
    capability: fifo_allocation
    needs: [shipment_requests, stock_levels]
    gives: stock_allocation
    parameters: []
    reliability: 0.85
    error_codes: [timeout, crashed]
    requests:
      - ship the oldest stock first
      - allocate first in first out

  - name: allocate_earliest_expiry_first
    description: Allocates stock to shipments in the order in which it expires.
    operation: join
    capability: fefo_allocation
    needs: [shipment_requests, stock_levels]
    gives: stock_allocation
    parameters: []
    reliability: 0.87
    error_codes: [unavailable, crashed]
    requests:
      - ship the stock that expires soonest first
      - allocate by use-by date
  - name: run_wms_expiry_allocation
    alternative_to: allocate_earliest_expiry_first
    description: Has the warehouse system allocate the earliest-expiring stock first.
    reliability: 0.81
    error_codes: [unavailable, credentials_expired]

  - name: plan_carton_packing
    description: Works out which items go in which carton.
    operation: compute
    capability: carton_packing
    needs: [stock_allocation]
    gives: packing_plan
    parameters:
      - name: max_weight_kg
        type: integer
        description: Heaviest allowed package in kilograms.
        examples: [15, 23, 30]
    reliability: 0.90
    error_codes: [timeout, unavailable, crashed]
    requests:
      - plan the packing
      - fit the items into cartons
  - name: cartonize_with_api
    alternative_to: plan_carton_packing
    description: Assigns items to cartons with a hosted cartonisation service.
    reliability: 0.83
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]

  - name: quote_road_freight
    description: Gets carriers' prices for moving packages by road.
    operation: fetch
    capability: road_freight_quoting
    needs: [packing_plan, carrier_account]
    gives: freight_quotes
    parameters: []
    reliability: 0.93
    error_codes: [rate_limited, unavailable]
    requests:
      - get quotes for road freight
      - price the shipment by truck
  - name: quote_road_freight_via_broker
    alternative_to: quote_road_freight
    description: Gets road freight prices from a freight broker's marketplace.
    reliability: 0.84
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]

  - name: quote_air_freight
    description: Gets carriers' prices for moving packages by air.
    operation: fetch
    capability: air_freight_quoting
    needs: [packing_plan, carrier_account]
    gives: freight_quotes
    parameters: []
    reliability: 0.83
    error_codes: [timeout, rate_limited, credentials_expired]
    requests:
      - get quotes for air freight
      - price the shipment by plane

  - name: quote_rail_freight
    description: Gets carriers' prices for moving packages by rail.
    operation: fetch
    capability: rail_freight_quoting
    needs: [packing_plan, carrier_account]
    gives: freight_quotes
    parameters: []
    reliability: 0.80
    error_codes: [timeout, credentials_expired]
    requests:
      - get quotes for rail freight
      - price the shipment by train

  - name: choose_cheapest_quote
    description: Chooses the quote with the lowest price.
    operation: rank
    capability: cheapest_quote_selection
    needs: [freight_quotes]
    gives: chosen_service
    parameters: []
    reliability: 0.88
    error_codes: [timeout, unavailable]
    requests:
      - go with the cheapest carrier
      - spend as little as possible on freight

  - name: choose_fastest_quote
    description: Chooses the quote with the shortest transit time.
    operation: rank
    capability: fastest_quote_selection
    needs: [freight_quotes]
    gives: chosen_service
    parameters: []
    reliability: 0.86
    error_codes: [timeout, unavailable]
    requests:
      - go with the fastest carrier
      - get the goods there as soon as possible
  - name: simulate_transit_times
    alternative_to: choose_fastest_quote
    description: Simulates each quote's transit time and chooses the fastest.
    reliability: 0.82
    error_codes: [unavailable, crashed]

  - name: choose_greenest_quote
    description: Chooses the quote with the lowest carbon emissions.
    operation: rank
    capability: greenest_quote_selection
    needs: [freight_quotes]
    gives: chosen_service
    parameters: []
    reliability: 0.92
    error_codes: [timeout, unavailable]
    requests:
      - go with the greenest carrier
      - keep freight emissions as low as possible

  - name: generate_shipping_documents
    description: Generates the labels and waybill for a carrier service.
    operation: render
    capability: shipping_document_generation
    needs: [chosen_service, packing_plan]
    gives: shipping_documents
    parameters: []
    reliability: 0.92
    error_codes: [timeout, crashed]
    requests:
      - prepare the shipping paperwork
      - make the labels for the packages

  - name: book_carrier_pickup
    description: Books a carrier to collect the packages.
    operation: send
    capability: carrier_booking
    needs: [shipping_documents, carrier_account]
    gives: carrier_booking_receipt
    parameters:
      - name: pickup_dock
        type: string
        description: Dock at which the carrier collects.
        examples: ["dock-a", "dock-c"]
    side_effect: true
    reliability: 0.89
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - book the pickup
      - have the carrier collect the goods
  - name: tender_load_by_edi
    alternative_to: book_carrier_pickup
    description: Books a carrier's collection by sending an EDI load tender.
    reliability: 0.88
    error_codes: [timeout, unavailable, credentials_expired]

  - name: geocode_delivery_addresses
    description: Converts each shipment's address to map coordinates.
    operation: transform
    capability: address_geocoding
    needs: [shipment_requests, road_map]
    gives: delivery_stops
    parameters: []
    reliability: 0.98
    error_codes: [rate_limited, unavailable, credentials_expired]
    requests:
      - locate the delivery addresses
      - put the stops on the map
  - name: geocode_addresses_offline
    alternative_to: geocode_delivery_addresses
    description: Converts each shipment's address to coordinates with a local gazetteer.
    reliability: 0.95
    error_codes: [timeout, unavailable, crashed]

  - name: list_electric_vans
    description: Lists the electric vans that are free at a depot.
    operation: fetch
    capability: electric_van_lookup
    needs: [fleet_registry]
    gives: available_vehicles
    parameters:
      - name: depot_code
        type: string
        description: Code of the depot.
        examples: ["RTM-1", "ORD-2", "LHR-3"]
    reliability: 0.89
    error_codes: [timeout, rate_limited]
    requests:
      - use the electric vans
      - deliver with the battery-powered fleet

  - name: list_refrigerated_trucks
    description: Lists the refrigerated trucks that are free at a depot.
    operation: fetch
    capability: refrigerated_truck_lookup
    needs: [fleet_registry]
    gives: available_vehicles
    parameters:
      - name: depot_code
        type: string
        description: Code of the depot.
        examples: ["RTM-1", "ORD-2", "LHR-3"]
    reliability: 0.99
    error_codes: [rate_limited, unavailable, credentials_expired]
    requests:
      - use the refrigerated trucks
      - deliver with the chilled fleet
  - name: poll_reefer_telematics
    alternative_to: list_refrigerated_trucks
    description: Polls telematics units for the refrigerated trucks that are free at a depot.
    reliability: 0.91
    error_codes: [unavailable, credentials_expired]

  - name: route_for_shortest_distance
    description: Plans the routes that cover the least distance.
    operation: compute
    capability: shortest_distance_routing
    needs: [delivery_stops, available_vehicles, packing_plan]
    gives: delivery_routes
    parameters:
      - name: departure_time
        type: string
        description: Local time at which vehicles leave.
        examples: ["06:00", "09:30", "14:00"]
    reliability: 0.94
    error_codes: [timeout, unavailable, crashed]
    requests:
      - plan routes with the least mileage
      - keep the distance driven to a minimum
  - name: optimise_mileage_with_api
    alternative_to: route_for_shortest_distance
    description: Plans the shortest-distance routes with a hosted optimiser.
    reliability: 0.98
    error_codes: [rate_limited, unavailable]

  - name: route_for_fewest_vehicles
    description: Plans the routes that need the fewest vehicles.
    operation: compute
    capability: fewest_vehicle_routing
    needs: [delivery_stops, available_vehicles, packing_plan]
    gives: delivery_routes
    parameters:
      - name: departure_time
        type: string
        description: Local time at which vehicles leave.
        examples: ["06:00", "09:30", "14:00"]
    reliability: 0.97
    error_codes: [timeout, unavailable, crashed]
    requests:
      - plan routes with the fewest vehicles
      - keep as much of the fleet at the depot as possible

  - name: push_routes_to_driver_app
    description: Sends each route to its driver's phone app.
    operation: send
    capability: driver_app_dispatch
    needs: [delivery_routes]
    gives: route_dispatch_receipt
    parameters: []
    side_effect: true
    reliability: 0.90
    error_codes: [timeout, rate_limited, credentials_expired]
    requests:
      - send the routes to the drivers' phones
      - dispatch the routes through the driver app

  - name: print_routes_at_depot
    description: Prints each route as a run sheet on the depot's printer.
    operation: send
    capability: printed_route_dispatch
    needs: [delivery_routes]
    gives: route_dispatch_receipt
    parameters: []
    side_effect: true
    reliability: 0.96
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - print the routes at the depot
      - hand the drivers paper run sheets
  - name: queue_run_sheets_cloud_print
    alternative_to: print_routes_at_depot
    description: Prints run sheets at the depot through a cloud print queue.
    reliability: 0.86
    error_codes: [timeout, unavailable, credentials_expired]

  - name: compute_top_up_quantities
    description: Computes the amounts that bring stock back to its target level.
    operation: compute
    capability: top_up_replenishment
    needs: [stock_levels, stock_allocation]
    gives: reorder_quantities
    parameters:
      - name: cover_days
        type: integer
        description: Days of demand that stock should cover.
        examples: [7, 21, 45]
    reliability: 0.85
    error_codes: [timeout, unavailable]
    requests:
      - reorder just enough to reach the target level
      - top the stock back up to par
  - name: run_min_max_planning
    alternative_to: compute_top_up_quantities
    description: Runs min-max planning to find the amounts that restore target stock levels.
    reliability: 0.94
    error_codes: [timeout, unavailable, crashed]

  - name: compute_economic_quantities
    description: Computes the order sizes that minimise ordering and holding costs.
    operation: compute
    capability: economic_replenishment
    needs: [stock_levels, stock_allocation]
    gives: reorder_quantities
    parameters:
      - name: cover_days
        type: integer
        description: Days of demand that stock should cover.
        examples: [7, 21, 45]
    reliability: 0.90
    error_codes: [unavailable, crashed]
    requests:
      - reorder in economic order quantities
      - size the reorders for the lowest total cost

  - name: raise_purchase_orders
    description: Raises purchase orders with suppliers for the quantities to reorder.
    operation: write
    capability: purchase_order_raising
    needs: [reorder_quantities]
    gives: purchasing_receipt
    parameters:
      - name: buyer_address
        type: string
        description: Address of the responsible buyer.
        examples: ["purchasing@example.com", "supply@example.com"]
    side_effect: true
    reliability: 0.91
    error_codes: [timeout, rate_limited, unavailable]
    requests:
      - raise the purchase orders
      - order the goods from our suppliers
  - name: transmit_purchase_orders_edi
    alternative_to: raise_purchase_orders
    description: Sends purchase orders to suppliers as EDI messages.
    reliability: 0.92
    error_codes: [timeout, unavailable, credentials_expired]

  - name: request_supplier_bids
    description: Asks suppliers to bid for the quantities to reorder, without ordering.
    operation: write
    capability: supplier_bid_requesting
    needs: [reorder_quantities]
    gives: purchasing_receipt
    parameters:
      - name: buyer_address
        type: string
        description: Address of the responsible buyer.
        examples: ["purchasing@example.com", "supply@example.com"]
    side_effect: true
    reliability: 0.84
    error_codes: [timeout, rate_limited, unavailable]
    requests:
      - ask the suppliers for bids
      - put the reorder out to tender

  - name: compare_fleet_with_carriers
    description: Tabulates the cost of the fleet's routes against carriers' quotes.
    operation: render
    capability: transport_cost_reporting
    needs: [delivery_routes, freight_quotes]
    gives: transport_cost_comparison
    parameters:
      - name: include_totals
        type: boolean
        description: Whether a row of totals is added.
        examples: [true, false]
    reliability: 0.87
    error_codes: [unavailable, crashed]
    requests:
      - compare our own fleet's cost with the carriers'
      - show whether delivering ourselves is cheaper
