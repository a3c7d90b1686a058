format_version: 1
domain: event_planning
tools:
  - {name: list-staff-guests, description: "Builds a guest list of the company's employees.", needs: [contacts], gives: guest_list, parameters: [{name: plus_ones, type: boolean, description: "Whether partners may come."}]}
  - {name: list-client-guests, description: "Builds a guest list of the company's clients.", needs: [contacts], gives: guest_list, parameters: [{name: plus_ones, type: boolean, description: "Whether partners may come."}]}
  - {name: list-press-guests, description: "Builds a guest list of journalists.", needs: [contacts], gives: guest_list}
  - {name: search-indoor-venues, description: "Finds halls and hotels big enough for the guests.", needs: [guest_list], gives: venue_options, parameters: [{name: city, type: string, description: "Where to look."}]}
  - {name: search-outdoor-venues, description: "Finds gardens and terraces big enough for the guests.", needs: [guest_list], gives: venue_options, parameters: [{name: city, type: string, description: "Where to look."}]}
  - {name: choose-by-price, description: "Picks the least expensive venue.", needs: [venue_options], gives: venue, parameters: [{name: max_fee, type: number, description: "Highest fee."}]}
  - {name: choose-by-access, description: "Picks the venue best suited to disabled guests.", needs: [venue_options], gives: venue}
  - {name: choose-by-reviews, description: "Picks the venue with the best ratings.", needs: [venue_options], gives: venue}
  - {name: hold-venue, description: "Places a free provisional hold on a venue.", needs: [venue], gives: booking_receipt, side_effect: true, parameters: [{name: date, type: string, description: "Day of the event."}]}
  - {name: confirm-venue, description: "Books a venue firmly and pays its deposit.", needs: [venue], gives: booking_receipt, side_effect: true, parameters: [{name: date, type: string, description: "Day of the event."}]}
  - {name: design-invitation, description: "Designs an invitation that names the venue.", needs: [venue], gives: invitation, parameters: [{name: dress_code, type: string, description: "What to wear."}]}
  - {name: email-invitations, description: "Sends invitations by email.", needs: [invitation, guest_list], gives: invitation_receipt, side_effect: true}
  - {name: post-invitations, description: "Sends invitations as printed cards.", needs: [invitation, guest_list], gives: invitation_receipt, side_effect: true}
  - {name: tally-rsvps, description: "Lists the guests who have accepted.", needs: [guest_list], gives: attendees}
  - {name: seat-by-group, description: "Seats people with their own team or company.", needs: [attendees, venue], gives: seating_plan, parameters: [{name: per_table, type: integer, description: "Seats at a table."}]}
  - {name: seat-to-mingle, description: "Seats people beside those they do not know.", needs: [attendees, venue], gives: seating_plan, parameters: [{name: per_table, type: integer, description: "Seats at a table."}]}
  - {name: print-place-cards, description: "Prints a name card for each seat.", needs: [seating_plan], gives: card_receipt, side_effect: true}
  - {name: plan-buffet, description: "Plans a self-service meal.", needs: [attendees], gives: catering_plan, parameters: [{name: diets, type: array, description: "Diets to cater for."}]}
  - {name: plan-plated-meal, description: "Plans a meal served at the table.", needs: [attendees], gives: catering_plan, parameters: [{name: diets, type: array, description: "Diets to cater for."}]}
  - {name: order-catering, description: "Places the order with a caterer.", needs: [catering_plan], gives: catering_receipt, side_effect: true, parameters: [{name: caterer, type: string, description: "Firm to use."}]}
  - {name: total-budget, description: "Adds up the cost of the venue and the food.", needs: [venue, catering_plan], gives: budget, parameters: [{name: contingency_percent, type: number, description: "Margin for surprises."}]}
  - {name: make-badges, description: "Lays out a name badge for each attendee.", needs: [attendees], gives: badges}
