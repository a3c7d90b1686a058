format_version: 1
domain: auction_house
tools:
  - {name: get_sale, description: "Get a sale by title.", gives: sale, parameters: [{name: sale_title, type: string, description: "Title of the sale."}]}
  - {name: get_next_sale, description: "Get the next scheduled sale.", gives: sale}
  - {name: get_lot_by_number, description: "Fetch one lot by number.", gives: lot, parameters: [{name: lot_number, type: integer, description: "Lot number."}]}
  - {name: search_lots, description: "Keyword search over lots.", gives: lot, parameters: [{name: keywords, type: string, description: "Maker, object or material."}]}
  - {name: list_unsold_lots, description: "List lots in a sale that failed to sell.", needs: [sale], gives: lot}
  - {name: find_bidder, description: "Find a registered bidder by name.", gives: bidder, parameters: [{name: bidder_name, type: string, description: "Name of the bidder."}]}
  - {name: get_bidder_by_paddle, description: "Get the holder of a paddle number.", gives: bidder, parameters: [{name: paddle, type: integer, description: "Paddle number."}]}
  - {name: get_winning_bidder, description: "Get the buyer of a lot.", needs: [lot], gives: bidder}
  - {name: get_consignor, description: "Get the seller of a lot.", needs: [lot], gives: consignor}
  - {name: get_provenance, description: "Ownership history of a lot.", needs: [lot], gives: provenance}
  - {name: get_condition_report, description: "Damage and restoration notes for a lot.", needs: [lot], gives: condition}
  - {name: list_comparables, description: "Past prices of similar items.", needs: [lot], gives: comparables, parameters: [{name: years_back, type: integer, description: "Years to look back."}]}
  - {name: get_sale_totals, description: "Hammer total and sell-through rate of a sale.", needs: [sale], gives: totals}
  - {name: set_reserve, description: "Set a lot's minimum selling price.", needs: [lot], gives: reserve_change, side_effect: true, parameters: [{name: reserve, type: number, description: "Reserve price."}]}
  - {name: place_absentee_bid, description: "Leave a maximum bid on a lot for a bidder.", needs: [lot, bidder], gives: bid, side_effect: true, parameters: [{name: max_bid, type: number, description: "Highest amount to bid."}]}
  - {name: book_phone_bid, description: "Book a telephone line for a bidder on a lot.", needs: [lot, bidder], gives: bid, side_effect: true, parameters: [{name: phone, type: string, description: "Number to call."}]}
  - {name: withdraw_lot, description: "Remove a lot from its sale.", needs: [lot], gives: withdrawal, side_effect: true, parameters: [{name: reason, type: string, description: "Why it is withdrawn."}]}
  - {name: create_invoice, description: "Raise a buyer's invoice for a lot.", needs: [lot, bidder], gives: invoice, side_effect: true, parameters: [{name: include_vat, type: boolean, description: "Charge VAT."}]}
  - {name: email_invoice, description: "Email an invoice to the buyer.", needs: [invoice], gives: sent_invoice, side_effect: true}
  - {name: pay_consignor, description: "Pay out sale proceeds to a consignor.", needs: [consignor], gives: payout, side_effect: true}
