format_version: 1
domain: online_courses
tools:
  - {name: courseSearch, description: "Search the catalog for a course.", gives: course, parameters: [{name: keywords, type: string, description: "Title or subject."}]}
  - {name: courseTrending, description: "Get the most popular courses of the week.", gives: course, parameters: [{name: top, type: integer, description: "How many."}]}
  - {name: courseSyllabus, description: "Get the lessons of a course, in order.", needs: [course], gives: lesson}
  - {name: lessonTranscript, description: "Get the spoken text of video lessons.", needs: [lesson], gives: transcript, parameters: [{name: language, type: string, description: "Language."}]}
  - {name: courseInstructor, description: "Get the profile of whoever teaches a course.", needs: [course], gives: instructor}
  - {name: instructorOfficeHours, description: "Get the times at which an instructor takes questions live.", needs: [instructor], gives: officeHours}
  - {name: courseReviews, description: "Get learner ratings of a course.", needs: [course], gives: review}
  - {name: learnerFind, description: "Find a learner by email.", gives: learner, parameters: [{name: email, type: string, description: "Address."}]}
  - {name: courseRoster, description: "Get all learners enrolled in a course.", needs: [course], gives: learner}
  - {name: courseAtRisk, description: "Get the learners who are falling behind in a course.", needs: [course], gives: learner}
  - {name: learnerProgress, description: "Get completion percentages and marks of learners.", needs: [learner], gives: progress}
  - {name: courseAssignments, description: "Get a course's assignments and due dates.", needs: [course], gives: assignment}
  - {name: submissionsUngraded, description: "Get work handed in for an assignment that has no mark yet.", needs: [assignment], gives: submission}
  - {name: submissionsLate, description: "Get work handed in after an assignment's deadline.", needs: [assignment], gives: submission}
  - {name: submissionSimilarity, description: "Check submissions for plagiarism.", needs: [submission], gives: similarityReport}
  - {name: submissionGrade, description: "Give submissions a mark.", needs: [submission], gives: grade, side_effect: true, parameters: [{name: score, type: number, description: "Out of 100."}]}
  - {name: assignmentExtend, description: "Move an assignment's deadline later.", needs: [assignment], gives: extension, side_effect: true, parameters: [{name: days, type: integer, description: "Extra days."}]}
  - {name: enrollLearner, description: "Enroll a learner in a course.", needs: [learner, course], gives: enrollment, side_effect: true}
  - {name: learnerMessage, description: "Send learners a private message.", needs: [learner], gives: directMessage, side_effect: true, parameters: [{name: note, type: string, description: "Text."}]}
  - {name: courseAnnounce, description: "Post on a course's notice board.", needs: [course], gives: announcement, side_effect: true, parameters: [{name: announcement, type: string, description: "Text."}]}
  - {name: certificateIssue, description: "Award a learner the certificate of a course.", needs: [learner, course], gives: certificate, side_effect: true}
  - {name: couponCreate, description: "Create a discount code for a course.", needs: [course], gives: coupon, side_effect: true, parameters: [{name: percentOff, type: integer, description: "Discount."}, {name: code, type: string, description: "Code."}]}
