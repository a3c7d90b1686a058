format_version: 1
domain: driving_school
tools:
  - {name: learner_name_lookup, description: "Finds an enrolled learner driver by name.", gives: learner, parameters: [{name: learner_name, type: string, description: "The learner's name."}]}
  - {name: lapsed_learner_selection, description: "Selects learners who have not taken a lesson for some time.", gives: learner, parameters: [{name: weeks, type: integer, description: "Weeks since the last lesson."}]}
  - {name: test_ready_learner_selection, description: "Selects learners who have been signed off as ready for the practical test.", gives: learner}
  - {name: new_learner_enrolment, description: "Registers a new learner with the school.", gives: learner, side_effect: true, parameters: [{name: learner_name, type: string, description: "The learner's name."}, {name: licence_number, type: string, description: "Provisional licence number."}]}
  - {name: instructor_name_lookup, description: "Finds a driving instructor by name.", gives: instructor, parameters: [{name: instructor_name, type: string, description: "The instructor's name."}]}
  - {name: free_instructor_selection, description: "Selects instructors who have gaps in their diary.", gives: instructor}
  - {name: manual_car_selection, description: "Picks an available car with a manual gearbox.", gives: car}
  - {name: automatic_car_selection, description: "Picks an available car with automatic transmission.", gives: car}
  - {name: car_service_booking, description: "Books a tuition car into the garage for servicing.", needs: [car], gives: service_booking, side_effect: true}
  - {name: lesson_booking, description: "Books a driving lesson for a learner with an instructor and a car.", needs: [learner, instructor, car], gives: lesson, side_effect: true, parameters: [{name: date, type: string, description: "Day of the appointment."}, {name: minutes, type: integer, description: "Length in minutes."}]}
  - {name: lesson_text_confirmation, description: "Sends the learner a text message confirming a booked lesson.", needs: [lesson], gives: confirmation, side_effect: true}
  - {name: lesson_email_confirmation, description: "Sends the learner an email confirming a booked lesson.", needs: [lesson], gives: confirmation, side_effect: true}
  - {name: lesson_history_retrieval, description: "Retrieves the lessons that a learner has taken so far.", needs: [learner], gives: lesson_history}
  - {name: skill_progress_report, description: "Summarises a learner's strong and weak driving skills from their lesson history.", needs: [lesson_history], gives: progress_report}
  - {name: theory_mock_assignment, description: "Sets a learner an online practice theory test on chosen topics.", needs: [learner], gives: mock_test, side_effect: true, parameters: [{name: topics, type: array, description: "Topics to cover."}]}
  - {name: practical_test_reservation, description: "Reserves an official practical driving test for a learner.", needs: [learner], gives: test_slot, side_effect: true, parameters: [{name: centre, type: string, description: "Test centre."}, {name: date, type: string, description: "Day of the appointment."}]}
  - {name: account_balance_calculation, description: "Works out how much a learner owes the school.", needs: [learner], gives: balance}
  - {name: payment_reminder_dispatch, description: "Sends a learner a reminder to pay their outstanding balance.", needs: [balance], gives: payment_reminder, side_effect: true}
  - {name: payment_recording, description: "Records money received from a learner.", needs: [learner], gives: payment, side_effect: true, parameters: [{name: amount, type: number, description: "Amount paid."}, {name: receipt, type: boolean, description: "Whether to issue a receipt."}]}
  - {name: instructor_pass_rate_analysis, description: "Calculates the share of an instructor's pupils who passed their test.", needs: [instructor], gives: pass_rate, parameters: [{name: year, type: integer, description: "Calendar year."}]}
