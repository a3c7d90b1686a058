format_version: 1
domain: city_permits
tools:
  - {name: parcel_by_address, description: "This operation returns the land parcel recorded at a street address.", gives: parcel, parameters: [{name: address, type: string, description: "Street address."}]}
  - {name: parcel_zoning, description: "This operation returns the zoning district of a parcel, with its permitted uses and height limits.", needs: [parcel], gives: zoning}
  - {name: parcel_owner, description: "This operation returns the owner of record of a parcel.", needs: [parcel], gives: owner}
  - {name: parcel_violations, description: "This operation lists the code violations cited at a parcel.", needs: [parcel], gives: violation}
  - {name: permits_on_parcel, description: "This operation lists all permits associated with a parcel.", needs: [parcel], gives: permit}
  - {name: permit_by_number, description: "This operation retrieves a single permit and its status.", gives: permit, parameters: [{name: permit_number, type: string, description: "Permit number."}]}
  - {name: permits_expiring, description: "This operation lists the permits that will lapse shortly.", gives: permit, parameters: [{name: within_days, type: integer, description: "Days ahead."}]}
  - {name: permit_contractor, description: "This operation returns the contractor named on a permit.", needs: [permit], gives: contractor}
  - {name: contractor_search, description: "This operation finds a registered contractor by business name.", gives: contractor, parameters: [{name: business, type: string, description: "Business name."}]}
  - {name: contractor_license, description: "This operation reports a contractor's license and insurance standing.", needs: [contractor], gives: license}
  - {name: permit_drawings, description: "This operation returns the plans filed with a permit.", needs: [permit], gives: drawing}
  - {name: permit_fees, description: "This operation lists the fees due on a permit.", needs: [permit], gives: fee}
  - {name: fee_pay, description: "This operation pays fees from the account on file.", needs: [fee], gives: payment, side_effect: true}
  - {name: permit_inspections, description: "This operation lists the inspections carried out under a permit and their outcomes.", needs: [permit], gives: inspection}
  - {name: inspection_officer, description: "This operation returns the inspector who conducted an inspection.", needs: [inspection], gives: inspector}
  - {name: inspection_request, description: "This operation requests a new inspection under a permit.", needs: [permit], gives: inspection_booking, side_effect: true, parameters: [{name: trade, type: string, description: "Kind of inspection."}, {name: date, type: string, description: "Preferred day."}]}
  - {name: permit_extend, description: "This operation prolongs the validity of a permit.", needs: [permit], gives: extension, side_effect: true, parameters: [{name: months, type: integer, description: "Months to add."}]}
  - {name: apply_building_permit, description: "This operation files an application to build or alter a structure.", needs: [parcel], gives: application, side_effect: true, parameters: [{name: work, type: string, description: "Work proposed."}, {name: cost, type: number, description: "Estimated cost."}]}
  - {name: apply_demolition_permit, description: "This operation files an application to demolish a structure.", needs: [parcel], gives: application, side_effect: true}
  - {name: apply_street_closure, description: "This operation files an application to close the street in front of a parcel for an event.", needs: [parcel], gives: application, side_effect: true, parameters: [{name: event_date, type: string, description: "Day of the event."}]}
  - {name: violation_appeal, description: "This operation lodges an appeal against a violation.", needs: [violation], gives: appeal, side_effect: true, parameters: [{name: grounds, type: string, description: "Grounds."}]}
  - {name: complaint_file, description: "This operation reports a suspected code breach at a parcel.", needs: [parcel], gives: complaint, side_effect: true, parameters: [{name: issue, type: string, description: "What is wrong."}]}
