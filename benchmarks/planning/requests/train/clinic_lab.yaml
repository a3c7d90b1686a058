format_version: 1
domain: clinic_lab
tools:
  - {name: fetch_blood_samples, description: "Fetches the blood samples booked in on a day.", needs: [lab_system], gives: samples, parameters: [{name: booked_on, type: string, description: "Day of booking."}]}
  - {name: fetch_urine_samples, description: "Fetches the urine samples booked in on a day.", needs: [lab_system], gives: samples, parameters: [{name: booked_on, type: string, description: "Day of booking."}]}
  - {name: screen_labels, description: "Sets aside samples whose label disagrees with the order form.", needs: [samples], gives: accepted_samples}
  - {name: screen_volume, description: "Sets aside samples that hold too little fluid.", needs: [samples], gives: accepted_samples, parameters: [{name: min_ml, type: number, description: "Smallest usable volume in millilitres."}]}
  - {name: screen_age, description: "Sets aside samples collected too long ago.", needs: [samples], gives: accepted_samples, parameters: [{name: max_hours, type: integer, description: "Greatest age in hours."}]}
  - {name: run_routine_assay, description: "Measures analytes in the next scheduled batch.", needs: [accepted_samples], gives: results, parameters: [{name: analytes, type: array, description: "Substances to measure."}]}
  - {name: run_stat_assay, description: "Measures analytes at once, ahead of the queue.", needs: [accepted_samples], gives: results, parameters: [{name: analytes, type: array, description: "Substances to measure."}]}
  - {name: load_adult_ranges, description: "Loads the reference intervals for adults.", needs: [lab_handbook], gives: ranges}
  - {name: load_paediatric_ranges, description: "Loads the reference intervals for children.", needs: [lab_handbook], gives: ranges}
  - {name: load_pregnancy_ranges, description: "Loads the reference intervals for pregnant patients.", needs: [lab_handbook], gives: ranges, parameters: [{name: trimester, type: integer, description: "Trimester of pregnancy."}]}
  - {name: flag_abnormal, description: "Marks every result outside its reference interval.", needs: [results, ranges], gives: flagged_results}
  - {name: flag_critical, description: "Marks only results at life-threatening levels.", needs: [results, ranges], gives: flagged_results}
  - {name: write_clinician_report, description: "Writes a technical report for the ordering doctor.", needs: [flagged_results], gives: report, parameters: [{name: show_history, type: boolean, description: "Whether earlier results are shown."}]}
  - {name: write_patient_letter, description: "Explains results in everyday language.", needs: [flagged_results], gives: report, parameters: [{name: language, type: string, description: "Language of the letter."}]}
  - {name: file_to_record, description: "Files a report in the electronic health record.", needs: [report], gives: release_receipt, side_effect: true}
  - {name: fax_report, description: "Faxes a report to a practice.", needs: [report], gives: release_receipt, side_effect: true, parameters: [{name: practice, type: string, description: "Receiving practice."}]}
  - {name: page_doctor, description: "Pages the duty doctor about flagged results.", needs: [flagged_results], gives: page_receipt, side_effect: true}
  - {name: turnaround_by_ward, description: "Computes the time from booking to result for each ward.", needs: [results], gives: turnaround}
  - {name: turnaround_by_shift, description: "Computes the time from booking to result for each shift.", needs: [results], gives: turnaround}
  - {name: chart_turnaround, description: "Plots turnaround times against a target.", needs: [turnaround], gives: turnaround_chart, parameters: [{name: target_minutes, type: integer, description: "Target time."}]}
  - {name: book_fridge_storage, description: "Assigns accepted samples a refrigerator rack.", needs: [accepted_samples], gives: storage_receipt, side_effect: true}
  - {name: book_freezer_storage, description: "Assigns accepted samples a freezer rack.", needs: [accepted_samples], gives: storage_receipt, side_effect: true}
