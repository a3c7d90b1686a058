format_version: 1
domain: hair_salon
tools:
  - {name: client_name_lookup, description: "Finds a client's record from their name.", gives: client, parameters: [{name: client_name, type: string, description: "The client's name."}]}
  - {name: client_phone_lookup, description: "Finds a client's record from their phone number.", gives: client, parameters: [{name: phone, type: string, description: "The phone number."}]}
  - {name: lapsed_client_selection, description: "Selects the clients who have not visited for a number of weeks.", gives: client, parameters: [{name: weeks, type: integer, description: "Weeks since the last visit."}]}
  - {name: birthday_client_selection, description: "Selects the clients whose birthday falls in the current month.", gives: client}
  - {name: stylist_lookup, description: "Finds one stylist by name.", gives: stylist, parameters: [{name: stylist_name, type: string, description: "The stylist's name."}]}
  - {name: usual_stylist_match, description: "Identifies the stylist whom a client has seen most often.", needs: [client], gives: stylist}
  - {name: free_slot_search, description: "Finds gaps in a stylist's diary that are long enough for a visit.", needs: [stylist], gives: slot, parameters: [{name: day, type: string, description: "The day to search."}, {name: minutes, type: integer, description: "Length of the visit in minutes."}]}
  - {name: appointment_booking, description: "Books a client into a free slot for one or more services.", needs: [client, slot], gives: booking, side_effect: true, parameters: [{name: services, type: array, description: "The services wanted."}]}
  - {name: daily_appointment_list, description: "Lists every appointment in the salon on one day.", gives: appointment, parameters: [{name: day, type: string, description: "The day to list."}]}
  - {name: client_appointment_lookup, description: "Retrieves a client's current or next appointment.", needs: [client], gives: appointment}
  - {name: no_show_selection, description: "Selects recent appointments that the client failed to attend.", gives: appointment}
  - {name: appointment_cancellation, description: "Cancels an appointment and releases its time.", needs: [appointment], gives: cancellation, side_effect: true, parameters: [{name: keep_deposit, type: boolean, description: "Whether the salon keeps the deposit."}]}
  - {name: colour_formula_history, description: "Retrieves the colour mixes previously used on a client.", needs: [client], gives: formula}
  - {name: colour_stock_check, description: "Checks that the tints and developer in a formula are in stock.", needs: [formula], gives: stock_report}
  - {name: patch_test_check, description: "Checks whether a client has a valid skin allergy test on file.", needs: [client], gives: patch_status}
  - {name: bill_calculation, description: "Totals the charges for an appointment.", needs: [appointment], gives: bill, parameters: [{name: discount_percent, type: number, description: "Percentage taken off."}]}
  - {name: card_payment, description: "Settles a bill with the client's bank card.", needs: [bill], gives: payment, side_effect: true, parameters: [{name: tip, type: number, description: "Gratuity to add."}]}
  - {name: voucher_payment, description: "Settles a bill with a gift voucher.", needs: [bill], gives: payment, side_effect: true, parameters: [{name: voucher_code, type: string, description: "Code on the voucher."}]}
  - {name: appointment_reminder, description: "Sends the standard reminder for an appointment.", needs: [appointment], gives: reminder, side_effect: true}
  - {name: text_offer, description: "Sends clients a promotional offer by text message.", needs: [client], gives: offer, side_effect: true, parameters: [{name: offer_title, type: string, description: "Headline of the offer."}]}
  - {name: email_offer, description: "Sends clients a promotional offer by email.", needs: [client], gives: offer, side_effect: true, parameters: [{name: offer_title, type: string, description: "Headline of the offer."}]}
