format_version: 1
domain: theatre_box_office
tools:
  - {name: performance_search, description: "Finds a performance from the title of the show and its date.", gives: performance, parameters: [{name: show, type: string, description: "Title of the show."}, {name: date, type: string, description: "Date of the performance."}]}
  - {name: tonight_performance_selection, description: "Selects the performance that takes place this evening.", gives: performance}
  - {name: undersold_performance_selection, description: "Selects upcoming performances that have sold poorly.", gives: performance, parameters: [{name: below_percent, type: number, description: "Share of seats sold."}]}
  - {name: best_available_seating, description: "Picks the best unsold seats that are side by side.", needs: [performance], gives: seats, parameters: [{name: party_size, type: integer, description: "Number of seats."}]}
  - {name: accessible_seating, description: "Picks wheelchair spaces and step-free seats.", needs: [performance], gives: seats, parameters: [{name: party_size, type: integer, description: "Number of seats."}]}
  - {name: specific_seat_selection, description: "Picks exact seats by row and number.", needs: [performance], gives: seats, parameters: [{name: seat_numbers, type: array, description: "Seats such as F12."}]}
  - {name: patron_lookup, description: "Finds a patron's account by name.", gives: patron, parameters: [{name: patron_name, type: string, description: "The patron's name."}]}
  - {name: patron_registration, description: "Opens an account for a first-time patron.", gives: patron, side_effect: true, parameters: [{name: patron_name, type: string, description: "The patron's name."}]}
  - {name: seat_hold, description: "Keeps seats off sale for a while without payment.", needs: [seats], gives: hold, side_effect: true, parameters: [{name: hours, type: integer, description: "Length of the hold."}]}
  - {name: ticket_sale, description: "Sells seats to a patron and takes payment.", needs: [seats, patron], gives: booking, side_effect: true, parameters: [{name: promo_code, type: string, description: "Discount code."}]}
  - {name: complimentary_booking, description: "Gives seats to a patron free of charge.", needs: [seats, patron], gives: booking, side_effect: true}
  - {name: booking_retrieval, description: "Retrieves an existing booking from its reference.", gives: booking, parameters: [{name: reference, type: string, description: "Booking reference."}]}
  - {name: eticket_email, description: "Emails a booking's tickets as scannable barcodes.", needs: [booking], gives: tickets, side_effect: true}
  - {name: will_call_printing, description: "Prints a booking's tickets for collection at the window.", needs: [booking], gives: tickets, side_effect: true}
  - {name: card_refund, description: "Returns the price of a booking to the card that paid for it.", needs: [booking], gives: refund, side_effect: true}
  - {name: credit_voucher_refund, description: "Returns the price of a booking as credit towards a future show.", needs: [booking], gives: refund, side_effect: true}
  - {name: waiting_list_entry, description: "Puts a patron in the queue for returned seats at a sold-out performance.", needs: [patron, performance], gives: waiting_place, side_effect: true}
  - {name: takings_report, description: "Totals the tickets sold and money taken for a performance.", needs: [performance], gives: takings, parameters: [{name: include_fees, type: boolean, description: "Whether to count booking fees."}]}
  - {name: audience_list, description: "Lists everybody who holds a ticket for a performance.", needs: [performance], gives: audience}
  - {name: audience_announcement, description: "Sends a message to the ticket holders on an audience list.", needs: [audience], gives: announcement, side_effect: true, parameters: [{name: message, type: string, description: "Text to send."}]}
