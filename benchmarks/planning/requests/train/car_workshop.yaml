format_version: 1
domain: car_workshop
tools:
  - {name: get_vehicle_by_plate, description: "Vehicle by registration plate.", gives: vehicle, parameters: [{name: plate, type: string, description: "Registration."}]}
  - {name: get_vehicle_by_vin, description: "Vehicle by VIN.", gives: vehicle, parameters: [{name: vin, type: string, description: "Chassis number."}]}
  - {name: find_vehicles_by_owner, description: "Vehicles of a customer.", gives: vehicle, parameters: [{name: owner_name, type: string, description: "Customer name."}]}
  - {name: list_vehicles_due_service, description: "Vehicles with a service coming up.", gives: vehicle, parameters: [{name: within_days, type: integer, description: "Days ahead."}]}
  - {name: get_service_history, description: "Past work on a vehicle.", needs: [vehicle], gives: history}
  - {name: check_recalls, description: "Open manufacturer recalls.", needs: [vehicle], gives: recalls}
  - {name: read_fault_codes, description: "Run an OBD scan.", needs: [vehicle], gives: findings}
  - {name: get_inspection_sheet, description: "Technician's visual check results.", needs: [vehicle], gives: findings}
  - {name: create_estimate, description: "Price the repairs for findings.", needs: [findings], gives: estimate, parameters: [{name: labour_hours, type: number, description: "Hours of labour."}]}
  - {name: search_stock_parts, description: "Search parts on our shelves.", gives: part, parameters: [{name: part_name, type: string, description: "Part name or number."}]}
  - {name: search_supplier_parts, description: "Search supplier catalogs.", gives: part, parameters: [{name: part_name, type: string, description: "Part name or number."}, {name: oem_only, type: boolean, description: "Genuine parts only."}]}
  - {name: order_part, description: "Place a parts order.", needs: [part], gives: part_order, side_effect: true, parameters: [{name: quantity, type: integer, description: "Units."}]}
  - {name: open_job_card, description: "Open a work order.", needs: [vehicle], gives: job, side_effect: true, parameters: [{name: complaint, type: string, description: "Work wanted or symptom."}]}
  - {name: get_job_card, description: "Existing work order by number.", gives: job, parameters: [{name: job_no, type: integer, description: "Job number."}]}
  - {name: assign_mechanic, description: "Assign a job to a mechanic.", needs: [job], gives: assignment, side_effect: true, parameters: [{name: mechanic, type: string, description: "Mechanic's name."}]}
  - {name: book_ramp, description: "Reserve a ramp for a job.", needs: [job], gives: ramp_booking, side_effect: true, parameters: [{name: slot, type: string, description: "Day and time."}]}
  - {name: reserve_courtesy_car, description: "Lend the customer a car during a job.", needs: [job], gives: loan_car, side_effect: true}
  - {name: sms_estimate, description: "Text an estimate to the customer.", needs: [estimate], gives: estimate_notice, side_effect: true}
  - {name: email_estimate, description: "Email an estimate to the customer.", needs: [estimate], gives: estimate_notice, side_effect: true}
  - {name: send_service_reminder, description: "Remind the owner to book a service.", needs: [vehicle], gives: reminder, side_effect: true}
  - {name: issue_invoice, description: "Invoice a job.", needs: [job], gives: invoice, side_effect: true, parameters: [{name: discount_pct, type: number, description: "Percent off."}]}
