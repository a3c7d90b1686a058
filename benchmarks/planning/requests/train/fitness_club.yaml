format_version: 1
domain: fitness_club
tools:
  - {name: MemberSearch, description: "Member by name.", gives: member, parameters: [{name: memberName, type: string, description: "Name."}]}
  - {name: MembersInactive, description: "Members who have stopped visiting.", gives: member, parameters: [{name: weeks, type: integer, description: "Weeks since last visit."}]}
  - {name: MembersOnSite, description: "Members in the building now.", gives: member}
  - {name: MembershipGet, description: "A member's plan, price and renewal date.", needs: [member], gives: membership}
  - {name: MembershipFreeze, description: "Pause a membership.", needs: [membership], gives: membershipChange, side_effect: true, parameters: [{name: months, type: integer, description: "Length of pause."}]}
  - {name: MembershipSwitchPlan, description: "Move a membership to another plan.", needs: [membership], gives: membershipChange, side_effect: true, parameters: [{name: plan, type: string, description: "Plan name."}]}
  - {name: InvoiceList, description: "Bills raised for a membership, paid or not.", needs: [membership], gives: invoice}
  - {name: VisitHistory, description: "A member's check-ins.", needs: [member], gives: visit}
  - {name: BodyScanResults, description: "Weight and body composition over time.", needs: [member], gives: bodyScan}
  - {name: ClassSearch, description: "Group classes by activity.", gives: class, parameters: [{name: activity, type: string, description: "E.g. yoga."}]}
  - {name: ClassTimetable, description: "All group classes on a date.", gives: class, parameters: [{name: date, type: string, description: "Date."}]}
  - {name: ClassSpaces, description: "Places left in a class.", needs: [class], gives: availability}
  - {name: ClassInstructor, description: "Trainer who leads a class.", needs: [class], gives: trainer}
  - {name: ClassBook, description: "Book a member into a class.", needs: [class, member], gives: newBooking, side_effect: true}
  - {name: BookingList, description: "A member's upcoming class bookings.", needs: [member], gives: booking}
  - {name: BookingCancel, description: "Cancel class bookings.", needs: [booking], gives: cancellation, side_effect: true}
  - {name: TrainerSearch, description: "Trainer by name.", gives: trainer, parameters: [{name: trainerName, type: string, description: "Name."}]}
  - {name: TrainerCredentials, description: "A trainer's qualifications.", needs: [trainer], gives: credential}
  - {name: TrainerOpenings, description: "Free personal training times.", needs: [trainer], gives: opening}
  - {name: PersonalSessionBook, description: "Book one-to-one training in an opening.", needs: [opening, member], gives: personalSession, side_effect: true, parameters: [{name: minutes, type: integer, description: "Length."}]}
  - {name: GuestPassIssue, description: "Give a member day passes for friends.", needs: [member], gives: guestPass, side_effect: true, parameters: [{name: quantity, type: integer, description: "Passes."}]}
  - {name: MemberText, description: "Send an SMS to members.", needs: [member], gives: sms, side_effect: true, parameters: [{name: text, type: string, description: "Message."}]}
