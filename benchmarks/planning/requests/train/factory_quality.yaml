format_version: 1
domain: factory_quality
tools:
  - {name: open_moulded_lot, description: "Opens the record of a lot of moulded plastic parts.", needs: [production_system], gives: lot, parameters: [{name: lot_number, type: string, description: "Number of the lot."}]}
  - {name: open_machined_lot, description: "Opens the record of a lot of machined metal parts.", needs: [production_system], gives: lot, parameters: [{name: lot_number, type: string, description: "Number of the lot."}]}
  - {name: sample_at_random, description: "Picks parts from a lot by chance.", needs: [lot], gives: sample, parameters: [{name: size, type: integer, description: "Parts picked."}]}
  - {name: sample_at_intervals, description: "Picks every nth part in production order.", needs: [lot], gives: sample, parameters: [{name: every, type: integer, description: "Gap between picks."}]}
  - {name: sample_first_and_last, description: "Picks the first and last parts of the run.", needs: [lot], gives: sample}
  - {name: measure_by_probe, description: "Measures dimensions by touch on the coordinate measuring machine.", needs: [sample], gives: measurements, parameters: [{name: features, type: array, description: "Dimensions measured."}]}
  - {name: measure_by_laser, description: "Measures dimensions without contact by laser scan.", needs: [sample], gives: measurements, parameters: [{name: features, type: array, description: "Dimensions measured."}]}
  - {name: inspect_surface, description: "Finds scratches and blemishes by camera.", needs: [sample], gives: flaws, parameters: [{name: min_mm, type: number, description: "Smallest flaw reported."}]}
  - {name: inspect_interior, description: "Finds hidden cracks and voids by X-ray.", needs: [sample], gives: flaws, parameters: [{name: min_mm, type: number, description: "Smallest flaw reported."}]}
  - {name: draw_control_chart, description: "Plots measurements over time with control limits.", needs: [measurements], gives: control_chart, parameters: [{name: sigma, type: number, description: "Width of the limits."}]}
  - {name: compute_capability, description: "Computes Cp and Cpk, how well the process holds tolerance.", needs: [measurements], gives: capability}
  - {name: judge_to_customer_spec, description: "Passes or fails the lot against the customer's drawing.", needs: [measurements, flaws], gives: verdict, parameters: [{name: revision, type: string, description: "Drawing revision."}]}
  - {name: judge_to_house_spec, description: "Passes or fails the lot against the factory's own tighter limits.", needs: [measurements, flaws], gives: verdict}
  - {name: put_on_hold, description: "Blocks a failed lot until someone decides on it.", needs: [verdict], gives: disposition_receipt, side_effect: true}
  - {name: send_to_rework, description: "Returns a failed lot to the line to be corrected.", needs: [verdict], gives: disposition_receipt, side_effect: true}
  - {name: scrap_lot, description: "Writes a failed lot off.", needs: [verdict], gives: disposition_receipt, side_effect: true}
  - {name: write_certificate, description: "Writes a certificate of conformity.", needs: [verdict], gives: certificate, parameters: [{name: with_readings, type: boolean, description: "Whether raw readings are listed."}]}
  - {name: upload_certificate, description: "Uploads a certificate to the customer's portal.", needs: [certificate], gives: upload_receipt, side_effect: true}
  - {name: trace_to_machines, description: "Looks for the cause of flaws in machines and tooling.", needs: [flaws], gives: root_cause}
  - {name: trace_to_materials, description: "Looks for the cause of flaws in raw material batches.", needs: [flaws], gives: root_cause}
  - {name: open_corrective_action, description: "Opens a corrective action for a root cause.", needs: [root_cause], gives: action_receipt, side_effect: true, parameters: [{name: team, type: string, description: "Team responsible."}, {name: due_days, type: integer, description: "Days allowed."}]}
  - {name: rank_flaw_types, description: "Draws a Pareto chart of the kinds of flaw.", needs: [flaws], gives: pareto_chart}
