format_version: 1
domain: property_rentals
tools:
  - {name: find_empty_units, description: "Lists the homes that stand empty now.", needs: [portfolio], gives: units, parameters: [{name: bedrooms, type: integer, description: "Number of bedrooms."}]}
  - {name: find_expiring_units, description: "Lists the homes whose lease ends soon.", needs: [portfolio], gives: units, parameters: [{name: within_days, type: integer, description: "Days to look ahead."}]}
  - {name: price_from_comparables, description: "Sets rents from similar homes nearby.", needs: [units], gives: rents, parameters: [{name: radius_km, type: number, description: "Distance searched."}]}
  - {name: price_from_inflation, description: "Sets rents by raising the last rent in line with inflation.", needs: [units], gives: rents, parameters: [{name: cap_percent, type: number, description: "Largest rise."}]}
  - {name: write_listing, description: "Writes an advertisement for each home.", needs: [rents], gives: listings, parameters: [{name: features, type: array, description: "Features to stress."}, {name: pets_allowed, type: boolean, description: "Whether pets are welcome."}]}
  - {name: post_to_portals, description: "Publishes listings on the national property portals.", needs: [listings], gives: listing_receipt, side_effect: true}
  - {name: post_to_own_site, description: "Publishes listings on the agency's website only.", needs: [listings], gives: listing_receipt, side_effect: true}
  - {name: gather_enquiries, description: "Lists the people who asked to rent the homes.", needs: [units], gives: prospects}
  - {name: book_in_person_viewings, description: "Books prospects a visit to the home.", needs: [prospects], gives: viewing_receipt, side_effect: true, parameters: [{name: day, type: string, description: "Day of the viewings."}]}
  - {name: book_video_viewings, description: "Books prospects a tour by video call.", needs: [prospects], gives: viewing_receipt, side_effect: true, parameters: [{name: day, type: string, description: "Day of the viewings."}]}
  - {name: vet_credit, description: "Keeps prospects with a sound credit record.", needs: [prospects], gives: approved_tenants, parameters: [{name: min_score, type: integer, description: "Lowest credit score."}]}
  - {name: vet_income, description: "Keeps prospects who earn enough for the rent.", needs: [prospects], gives: approved_tenants, parameters: [{name: rent_multiple, type: number, description: "Income as a multiple of rent."}]}
  - {name: vet_references, description: "Keeps prospects whom a former landlord recommends.", needs: [prospects], gives: approved_tenants}
  - {name: draft_fixed_lease, description: "Drafts a lease for a fixed term.", needs: [approved_tenants, rents], gives: leases, parameters: [{name: months, type: integer, description: "Length of the term."}]}
  - {name: draft_rolling_lease, description: "Drafts a lease that runs from month to month.", needs: [approved_tenants, rents], gives: leases}
  - {name: send_for_signing, description: "Sends leases to tenants for electronic signature.", needs: [leases], gives: signing_receipt, side_effect: true}
  - {name: register_deposit, description: "Lodges the deposit with the protection scheme.", needs: [leases], gives: deposit_receipt, side_effect: true}
  - {name: review_condition, description: "Lists wear and damage from the latest inspection reports.", needs: [units], gives: defects}
  - {name: review_safety, description: "Lists faults from gas, electrical and smoke alarm tests.", needs: [units], gives: defects}
  - {name: estimate_repairs, description: "Prices the work needed to mend defects.", needs: [defects], gives: repair_estimates}
  - {name: assign_caretaker, description: "Gives repairs to the in-house caretaker.", needs: [repair_estimates], gives: work_order, side_effect: true}
  - {name: assign_contractor, description: "Gives repairs to an outside firm.", needs: [repair_estimates], gives: work_order, side_effect: true, parameters: [{name: firm, type: string, description: "Firm to use."}]}
