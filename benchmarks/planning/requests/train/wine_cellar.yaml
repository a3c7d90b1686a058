format_version: 1
domain: wine_cellar
tools:
  - {name: search_bottles, description: "Find cellar bottles by name.", gives: bottle, parameters: [{name: wine_name, type: string, description: "Producer or wine."}, {name: vintage, type: integer, description: "Harvest year."}]}
  - {name: get_bottles_by_bin, description: "Bottles in a rack position.", gives: bottle, parameters: [{name: bin, type: string, description: "Bin code."}]}
  - {name: list_ready_to_drink, description: "Bottles in their drinking window.", gives: bottle}
  - {name: list_past_peak, description: "Bottles beyond their drinking window.", gives: bottle}
  - {name: match_food, description: "Bottles that pair with a dish.", gives: bottle, parameters: [{name: dish, type: string, description: "Food served."}]}
  - {name: get_critic_scores, description: "Professional ratings.", needs: [bottle], gives: reviews}
  - {name: get_my_notes, description: "Owner's past tasting notes.", needs: [bottle], gives: reviews}
  - {name: get_serving_advice, description: "Serving temperature and decanting time.", needs: [bottle], gives: serving_advice}
  - {name: get_market_value, description: "Current resale value.", needs: [bottle], gives: valuation, parameters: [{name: currency, type: string, description: "Currency."}]}
  - {name: get_purchase_cost, description: "Price originally paid.", needs: [bottle], gives: valuation}
  - {name: export_insurance_schedule, description: "Save valuations as an insurance PDF.", needs: [valuation], gives: schedule, parameters: [{name: path, type: string, description: "Output file."}]}
  - {name: create_auction_lot, description: "Consign bottles to auction.", needs: [bottle, valuation], gives: lot, side_effect: true, parameters: [{name: reserve, type: number, description: "Lowest acceptable price."}]}
  - {name: find_merchant_offers, description: "Shops selling the same wine.", needs: [bottle], gives: offer, parameters: [{name: max_price, type: number, description: "Highest price per bottle."}]}
  - {name: buy_offer, description: "Buy from a merchant.", needs: [offer], gives: purchase, side_effect: true, parameters: [{name: count, type: integer, description: "Number of bottles."}]}
  - {name: mark_consumed, description: "Remove from stock as drunk.", needs: [bottle], gives: removal, side_effect: true}
  - {name: mark_gifted, description: "Remove from stock as given away.", needs: [bottle], gives: removal, side_effect: true, parameters: [{name: recipient, type: string, description: "Who got it."}]}
  - {name: add_tasting_note, description: "Record a tasting note.", needs: [bottle], gives: note, side_effect: true, parameters: [{name: text, type: string, description: "Impressions."}, {name: score, type: integer, description: "Points out of 100."}]}
  - {name: move_bottle, description: "Move to another bin.", needs: [bottle], gives: move, side_effect: true, parameters: [{name: to_bin, type: string, description: "Destination bin."}]}
  - {name: make_tasting_menu, description: "Printable wine list for an event.", needs: [bottle], gives: menu, parameters: [{name: heading, type: string, description: "Title of the list."}, {name: show_prices, type: boolean, description: "Print prices."}]}
  - {name: get_climate_log, description: "Cellar temperature and humidity readings.", gives: climate, parameters: [{name: days, type: integer, description: "Days to look back."}]}
  - {name: set_temperature, description: "Set the cooling unit.", gives: setpoint, side_effect: true, parameters: [{name: celsius, type: number, description: "Target degrees."}]}
