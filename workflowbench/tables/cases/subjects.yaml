# What the built-in tables are about. All of their contents are made up.
# A measure is [column, another word for it, lowest, highest, which end is best, its number format].
# `absent` is a value that the group's column never holds, though it looks like one that it does.
train:
  - rows: [store, stores]
    name: Store
    names: Harbour Mart, Oak Corner, Daily Basket, Green Grocer, Café Lumière, City Foods, Total Pantry, Corner Larder, Fresh Fields, Market Hall, Night Owl, Penny Saver, River Deli, Sunny Side
    group: [Region, "North, South, East, West Coast", Northeast]
    measures: [[Sales, revenue, 400, 24000, high, "${:,}"], [Staff, employees, 3, 140, high, "{} FTE"]]
    date: Opening Date
    year: Audit Year
  - rows: [team, teams]
    name: Team
    names: Red Foxes, Iron Bridge, Atlético Sur, Lake Rovers, Hill United, Port Albion, Blue Herons, Old Mill, North Stars, Valley Rangers, Real Montaña, Storm Riders, Castle Town, Bay Wanderers
    group: [Division, "Premier, Championship, Regional, Amateur", Championship B]
    measures: [[Points, score, 4, 130, high, "{} pts"], [Attendance, crowd, 600, 42000, high, "{:,}"]]
    date: Match Date
    year: Season
  - rows: [film, films]
    name: Film
    names: Silent Harbour, The Long Field, Total Darkness, Paper Moons, Winter Road, Déjà Demain, Glass Garden, Night Ferry, Copper Sky, Small Hours, Salt and Smoke, Blue Orchard, Far Signal, Open Water
    group: [Genre, "Drama, Comedy, Thriller, Science Fiction", Dramedy]
    measures: [[Box Office, takings, 800, 95000, high, "${:,}"], [Runtime, length, 71, 190, low, "{} min"]]
    date: Release Date
    year: Award Year
  - rows: [product, products]
    name: Product
    names: Desk Lamp, Office Chair, Wall Clock, Kettle, Toaster, Bookshelf, Floor Fan, Crêpe Pan, Door Mat, Tool Box, Step Ladder, Rice Cooker, Bed Frame, Coat Rack
    group: [Supplier, "Northwind, Brightline, Casa Verde, Ironworks", Northwood]
    measures: [[Unit Price, cost, 6, 1800, low, "€{:,}"], [Stock, inventory, 20, 5200, high, "{:,} units"]]
    date: Order Date
    year: Launch Year
  - rows: [runner, runners]
    name: Runner
    names: Swift Hare, Grey Comet, Dawn Patrol, Señor Rápido, Lucky Penny, High Tide, Copper Beech, Night Train, Wild Thyme, Silver Birch, Top Hat, Moon River, Red Kite, Fair Wind
    group: [Country, "Australia, Ireland, México, New Zealand", Austria]
    measures: [[Time, duration, 85, 260, low, "{} s"], [Prize Money, winnings, 500, 60000, high, "£{:,}"]]
    date: Race Date
    year: Debut Year
  - rows: [ship, ships]
    name: Ship
    names: Sea Lark, Northern Dawn, Bella Rosa, Albatross, Kestrel, Étoile Bleue, Good Hope, Tern, Trade Wind, Morning Star, Petrel, Ocean Pearl, Resolute, White Cloud
    group: [Type, "Tanker, Ferry, Trawler, Bulk Carrier", Trailer]
    measures: [[Tonnage, weight, 300, 88000, high, "{:,} t"], [Crew, sailors, 4, 120, high, "{}*"]]
    date: Launch Date
    year: Refit Year
  - rows: [project, projects]
    name: Project
    names: Apollo, Beacon, Cascade, Driftwood, Ember, Fjörd, Granite, Horizon, Total Quality, Juniper, Keystone, Lantern, Meridian, Nimbus
    group: [Status, "Active, Paused, Finished, In Review", Inactive]
    measures: [[Budget, funding, 900, 75000, high, "${:,}"], [Overrun, excess, 2, 140, low, "{}%"]]
    date: Start Date
    year: Review Year
  - rows: [school, schools]
    name: School
    names: Elm Park, Riverside, Sacré Cœur, Hilltop, Westgate, Maple Grove, Kingsway, Brookfield, Lakeview, Stonebridge, Fairmont, Ashdown, Northfield, Cedar Lane
    group: [District, "Central, Harbour, Old Town, Uplands", Lowlands]
    measures: [[Pupils, enrolment, 90, 2400, high, "{:,}"], [Absences, truancy, 5, 320, low, "{} days"]]
    date: Inspection Date
    year: Founding Year
  - rows: [album, albums]
    name: Album
    names: First Frost, Neon Rain, Slow Burn, Corazón, Wire and Wood, Echo Park, Night Swim, Gold Dust, Total Eclipse, Low Tide, Paper Crown, Wild Honey, Afterglow, Static Bloom
    group: [Label, "Bluebird, Red Door, Moonlight, Tin Roof", Blackbird]
    measures: [[Copies Sold, sales, 700, 98000, high, "{:,}"], [Chart Position, rank, 1, 120, low, "#{}"]]
    date: Issue Date
    year: Tour Year
validation:
  - rows: [hotel, hotels]
    name: Hotel
    names: Grand Plaza, Seaview, Hôtel du Lac, The Anchor, Pine Lodge, Station Inn, Royal Crown, Garden Court, Total Comfort, Alpine Rest, Palm House, Old Forge, City Loft, Bay Retreat
    group: [Area, "Beachfront, Downtown, Airport, Lake Shore", Downton]
    measures: [[Nightly Rate, price, 45, 1400, low, "${:,}"], [Rooms, capacity, 8, 620, high, "{} rooms"]]
    date: Booking Date
    year: Renovation Year
  - rows: [farm, farms]
    name: Farm
    names: Willow Bend, High Meadow, Três Rios, Stony Acre, Long Barn, Fox Hollow, Clover Hill, Mill Pond, Two Oaks, Red Gate, Heron Marsh, Sunnybank, Far End, Crow Wood
    group: [Crop, "Wheat, Barley, Sugar Beet, Potatoes", Tomatoes]
    measures: [[Harvest, output, 150, 19000, high, "{:,} kg"], [Losses, waste, 2, 110, low, "{}%"]]
    date: Sowing Date
    year: Survey Year
  - rows: [server, servers]
    name: Server
    names: atlas, borealis, cygnus, draco, eridanus, fornax, gemini, hydra, indus, lyra, mensa, norma, orion, pavo
    group: [Site, "Frankfurt, Singapore, São Paulo, Cape Town", Frankfort]
    measures: [[Requests, traffic, 500, 91000, high, "{:,}"], [Latency, delay, 7, 480, low, "{} ms"]]
    date: Patch Date
    year: Purchase Year
test:
  - rows: [museum, museums]
    name: Museum
    names: Clock House, Musée du Sel, Iron Works, Toy Gallery, Total Art, Maritime Hall, Fossil Centre, Print Room, Glass Dome, Railway Shed, Folk Barn, Mint Tower, Sky Lab, Silk Mill
    group: [Province, "Highland, Midland, Île Verte, South Bay", Midlands East]
    measures: [[Visitors, guests, 700, 86000, high, "{:,}"], [Ticket Price, fee, 3, 120, low, "£{}"]]
    date: Reopening Date
    year: Charter Year
  - rows: [car, cars]
    name: Car
    names: Falcon GT, Breeze, Citadel, Élan Sport, Nomad, Pioneer, Quartz, Ranger X, Solstice, Tempo, Vista, Wayfarer, Zenith, Drifter
    group: [Fuel, "Petrol, Diesel, Electric, Plug-in Hybrid", Biodiesel]
    measures: [[Mileage, distance, 900, 99000, low, "{:,} km"], [Power, strength, 55, 420, high, "{} kW"]]
    date: Service Date
    year: Model Year
  - rows: [book, books]
    name: Book
    names: The Tin Map, River of Ash, Años Luz, Quiet Engines, A Borrowed Coat, Total Silence, Ninth Wave, The Salt Path Home, Owl Light, Brief Weather, Stone Soup, Inland, Low Country, Map of Rain
    group: [Publisher, "Lighthouse, Red Maple, Inkwell, Foxglove", Lightfoot]
    measures: [[Print Run, circulation, 500, 64000, high, "{:,} copies"], [Pages, length, 80, 1100, high, "{:,} pp"]]
    date: Publication Date
    year: Reprint Year
  - rows: [clinic, clinics]
    name: Clinic
    names: Parkside, Clínica Norte, Well Street, Bridge End, Meadow View, Harbour Point, Queens Road, Elmhurst, Town Square, Springfield, Abbey Gate, Orchard Way, Moorside, Canal Walk
    group: [Speciality, "Neurology, Dental, Eye Care, Cardiology", Urology]
    measures: [[Patients, caseload, 200, 15000, high, "{:,}"], [Waiting Time, delay, 4, 180, low, "{} days"]]
    date: Licence Date
    year: Merger Year
  - rows: [bridge, bridges]
    name: Bridge
    names: Kings Crossing, Pont Émeraude, Iron Arch, Mill Race, Long Reach, High Level, Ferry Point, Swan Gate, Old Toll, Twin Sails, Gorge View, Salt Marsh, Union Chain, Weir Walk
    group: [Material, "Steel, Concrete, Timber, Cast Iron", Stele]
    measures: [[Span, length, 30, 2900, high, "{:,} m"], [Repair Cost, expense, 800, 72000, low, "€{:,}"]]
    date: Closure Date
    year: Completion Year
