format_version: 1
domain: school_grading
tools:
  - {name: collect_online_work, description: "Downloads work that pupils handed in online.", needs: [learning_platform], gives: submissions, parameters: [{name: class_name, type: string, description: "Class whose work is wanted."}]}
  - {name: collect_scanned_papers, description: "Reads in scans of handwritten papers.", needs: [scanner_tray], gives: submissions, parameters: [{name: class_name, type: string, description: "Class whose work is wanted."}]}
  - {name: compare_with_web, description: "Finds passages copied from the internet.", needs: [submissions], gives: copying_cases, parameters: [{name: min_percent, type: integer, description: "Smallest overlap reported."}]}
  - {name: compare_with_classmates, description: "Finds passages that pupils share with each other.", needs: [submissions], gives: copying_cases, parameters: [{name: min_percent, type: integer, description: "Smallest overlap reported."}]}
  - {name: refer_misconduct, description: "Refers copying cases to the head of year.", needs: [copying_cases], gives: referral_receipt, side_effect: true}
  - {name: mark_by_key, description: "Marks answers right or wrong against an answer key.", needs: [submissions], gives: raw_marks, parameters: [{name: negative_marking, type: boolean, description: "Whether wrong answers lose points."}]}
  - {name: mark_by_rubric, description: "Marks extended writing against criteria.", needs: [submissions], gives: raw_marks, parameters: [{name: criteria, type: array, description: "Qualities judged."}]}
  - {name: penalise_lateness, description: "Deducts points for each day that work was late.", needs: [raw_marks], gives: final_marks, parameters: [{name: points_per_day, type: number, description: "Daily deduction."}]}
  - {name: curve_marks, description: "Shifts marks so that the class reaches a set average.", needs: [raw_marks], gives: final_marks, parameters: [{name: target_mean, type: number, description: "Wanted average."}]}
  - {name: drop_worst_question, description: "Leaves each pupil's weakest answer out of the total.", needs: [raw_marks], gives: final_marks}
  - {name: assign_letters, description: "Turns marks into grades A to F.", needs: [final_marks], gives: grades}
  - {name: assign_pass_fail, description: "Turns marks into pass or fail.", needs: [final_marks], gives: grades, parameters: [{name: pass_mark, type: integer, description: "Lowest passing mark."}]}
  - {name: analyse_questions, description: "Shows how hard each question proved.", needs: [raw_marks], gives: question_analysis}
  - {name: plan_revision, description: "Plans lessons on the topics that the class got wrong.", needs: [question_analysis], gives: revision_plan, parameters: [{name: lessons, type: integer, description: "Number of lessons."}]}
  - {name: write_brief_comments, description: "Writes one sentence of feedback for each pupil.", needs: [grades], gives: comments}
  - {name: write_full_comments, description: "Writes a paragraph of strengths and next steps for each pupil.", needs: [grades], gives: comments}
  - {name: build_report_cards, description: "Lays out grades and comments as report cards.", needs: [grades, comments], gives: report_cards, parameters: [{name: term, type: string, description: "Term named on the card."}]}
  - {name: email_parents, description: "Emails report cards to parents.", needs: [report_cards], gives: card_receipt, side_effect: true}
  - {name: print_cards, description: "Prints report cards in the school office.", needs: [report_cards], gives: card_receipt, side_effect: true, parameters: [{name: copies, type: integer, description: "Copies of each."}]}
  - {name: save_provisional_grades, description: "Saves grades in the gradebook, hidden from pupils.", needs: [grades], gives: gradebook_receipt, side_effect: true}
  - {name: release_grades, description: "Saves grades in the gradebook, visible to pupils.", needs: [grades], gives: gradebook_receipt, side_effect: true}
  - {name: list_struggling_pupils, description: "Lists the pupils with the lowest grades.", needs: [grades], gives: support_list, parameters: [{name: how_many, type: integer, description: "Length of the list."}]}
