goals:
  home_delivery_lookup:
    - what is due to go out to customers' front doors?
  store_transfer_lookup:
    - what is due to go out to our own branches?
  on_hand_stock_lookup:
    - I need to know what is physically sitting in the depot
  projected_stock_lookup:
    - I need the depot's stock figures with the goods in transit to it included
  fifo_allocation:
    - I'd like stock assigned to the shipments in the order we received it
    - we need a FIFO allocation for these shipments
  fefo_allocation:
    - I'd like stock assigned to the shipments so that the shortest shelf life leaves first
    - we need an allocation for these shipments that goes by expiry date
  carton_packing:
    - the packers need to know what goes in which box
    - I'd like a carton-by-carton packing list
  road_freight_quoting:
    - what would hauliers charge to take this by lorry?
    - I need carriers' prices for sending the packages by road
  air_freight_quoting:
    - what would it cost to have this flown?
    - I need carriers' prices for sending the packages as air cargo
  rail_freight_quoting:
    - what would it cost to put this on the railway?
    - I need carriers' prices for sending the packages by rail
  cheapest_quote_selection:
    - I want to know which carrier's offer costs least
    - we need to settle on a carrier service, and the lowest price wins
  fastest_quote_selection:
    - I want to know which carrier's offer arrives soonest
    - we need to settle on a carrier service, and the shortest transit time wins
  greenest_quote_selection:
    - I want to know which carrier's offer has the smallest carbon footprint
    - we need to settle on a carrier service, and the least CO2 wins
  shipping_document_generation:
    - the dock needs labels and a waybill for this consignment
    - I'd like the documents that travel with the packages ready to print
  carrier_booking:
    - a carrier needs to be coming to fetch these packages
    - I want a confirmed collection for this consignment
  address_geocoding:
    - I need coordinates for every address we're delivering to
    - the planners want each drop-off as a latitude and longitude
  electric_van_lookup:
    - which of our EVs are free at the depot?
  refrigerated_truck_lookup:
    - which of our reefer lorries are free at the depot?
  shortest_distance_routing:
    - I'd like delivery rounds that add up to as few kilometres as they can
    - we need the shortest possible routes for the drops
  fewest_vehicle_routing:
    - I'd like delivery rounds that tie up as few vehicles as they can
    - we're short of drivers, so we need routes that get by with the smallest number of vehicles
  driver_app_dispatch:
    - every driver should see their round in the app on their mobile
    - I want the routes to pop up on the drivers' handsets
  printed_route_dispatch:
    - every driver should find a printout of their round waiting at the depot
    - I want hard copies of the routes coming off the depot's printer
  top_up_replenishment:
    - how much of each item would bring us back to our target stock?
    - I need reorder amounts that simply refill the shelves to their normal level
  economic_replenishment:
    - what order sizes would strike the best balance between ordering and holding costs?
    - I need the EOQ for everything we have to replenish
  purchase_order_raising:
    - our suppliers should have firm POs from us for the replenishment
    - I want the stock we're short of to be actually on order
  supplier_bid_requesting:
    - our suppliers should be invited to quote for the replenishment, with nothing ordered yet
    - I want vendors competing for the restock before we commit to buying
  transport_cost_reporting:
    - I need a table of what our own vehicles would cost against what carriers ask
    - should we do these deliveries in-house or outsource them? I'd like the costs side by side
details:
  home_delivery_lookup:
    - these are the parcels bound for customers' front doors
    - it's the residential shipments that I mean
  store_transfer_lookup:
    - these are the goods bound for our own branches
    - it's the shipments that restock our stores that I mean
  on_hand_stock_lookup:
    - stock means what is physically sitting in the depot
    - goods that haven't arrived yet don't count as inventory
  projected_stock_lookup:
    - stock includes whatever is in transit to the depot
    - goods that are still on their way in count as inventory too
  fifo_allocation:
    - goods should leave in the order we received them
    - the warehouse works on FIFO
  fefo_allocation:
    - goods with the shortest shelf life should leave before the rest
    - the warehouse picks by expiry date
  road_freight_quoting:
    - a carrier would take it by lorry
    - the freight is to travel by road
  air_freight_quoting:
    - a carrier would fly it
    - the freight is to travel as air cargo
  rail_freight_quoting:
    - a carrier would put it on the railway
    - the freight is to travel by rail
  cheapest_quote_selection:
    - among carriers, the lowest price wins
    - cost is all that matters in the choice of service
  fastest_quote_selection:
    - among carriers, the shortest transit time wins
    - speed is all that matters in the choice of service
  greenest_quote_selection:
    - among carriers, the least CO2 wins
    - the carbon footprint is all that matters in the choice of service
  electric_van_lookup:
    - our own rounds are to be driven in EVs
    - the vehicles have to be our zero-emission vans
  refrigerated_truck_lookup:
    - our own rounds are to be driven in reefer lorries
    - the vehicles have to keep the load cold
  shortest_distance_routing:
    - the rounds should add up to as few kilometres as they can
    - the shorter the routes, the better
  fewest_vehicle_routing:
    - the rounds should tie up as few vehicles as they can
    - the smaller the number of vehicles on the road, the better
  top_up_replenishment:
    - the amounts should simply refill us to our target stock
    - we only want enough to get the shelves back to their normal level
  economic_replenishment:
    - the amounts should best balance ordering against holding costs
    - we buy in EOQ lots
values:
  ship_date: ["The goods leave on {}", "Dispatch day is {}"]
  depot_code: ["The depot is {}", "We're working out of depot {}"]
  max_weight_kg: ["No box may weigh more than {} kg", "{} kilos is the limit for a package"]
  pickup_dock: ['Collection is from "{}"', 'The carrier should come to "{}"']
  departure_time: ["The vehicles set off at {}", "Drivers leave the yard at {}"]
  cover_days: ["Stock should last {} days", "We want {} days of demand covered"]
  buyer_address: ["The buyer in charge is {}", "The purchase is the responsibility of {}"]
switches:
  include_totals: {when_true: "The comparison should have a row of totals", when_false: "The comparison should have no row of totals"}
