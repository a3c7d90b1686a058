format_version: 1
domain: team_calendar
tools:
  - {name: searchEvents, description: "Search meetings by title.", gives: event, parameters: [{name: title, type: string, description: "Words in the title."}]}
  - {name: listEventsOnDay, description: "List your meetings on one day.", gives: event, parameters: [{name: day, type: string, description: "ISO date."}]}
  - {name: listPendingInvites, description: "List meetings you have not responded to.", gives: event}
  - {name: getAttendees, description: "Get a meeting's guests and their responses.", needs: [event], gives: attendeeList}
  - {name: getOrganizer, description: "Get the person who set up a meeting.", needs: [event], gives: person}
  - {name: findColleague, description: "Find someone in the directory.", gives: person, parameters: [{name: name, type: string, description: "Their name."}]}
  - {name: getAgenda, description: "Read a meeting's agenda.", needs: [event], gives: agenda}
  - {name: getJoinLink, description: "Get a meeting's video link and dial-in.", needs: [event], gives: joinLink}
  - {name: getWorkingHours, description: "Get a person's time zone and usual hours.", needs: [person], gives: workingHours}
  - {name: getTimeOff, description: "Get a person's planned absences.", needs: [person], gives: absence}
  - {name: findFreeSlots, description: "Find times when you and a person are both free.", needs: [person], gives: slot, parameters: [{name: minutes, type: integer, description: "Length needed."}]}
  - {name: createMeeting, description: "Create a one-off meeting in a free slot.", needs: [slot], gives: newMeeting, side_effect: true, parameters: [{name: subject, type: string, description: "What to call it."}]}
  - {name: createRecurringMeeting, description: "Create a repeating series that starts in a free slot.", needs: [slot], gives: newMeeting, side_effect: true, parameters: [{name: subject, type: string, description: "What to call it."}, {name: frequency, type: string, description: "daily, weekly or monthly."}]}
  - {name: moveEvent, description: "Change when a meeting starts.", needs: [event], gives: moveResult, side_effect: true, parameters: [{name: newTime, type: string, description: "HH:MM."}]}
  - {name: cancelEvent, description: "Cancel a meeting for everyone.", needs: [event], gives: cancellation, side_effect: true}
  - {name: acceptInvite, description: "Respond yes.", needs: [event], gives: rsvp, side_effect: true}
  - {name: declineInvite, description: "Respond no.", needs: [event], gives: rsvp, side_effect: true}
  - {name: addGuest, description: "Invite a person to an existing meeting.", needs: [event, person], gives: invitation, side_effect: true}
  - {name: messageAttendees, description: "Email all of a meeting's guests.", needs: [attendeeList], gives: sentMessage, side_effect: true, parameters: [{name: message, type: string, description: "Text."}]}
  - {name: searchRooms, description: "Find conference rooms by capacity.", gives: room, parameters: [{name: seats, type: integer, description: "Minimum seats."}]}
  - {name: reserveRoom, description: "Attach a room to a meeting.", needs: [event, room], gives: roomHold, side_effect: true}
  - {name: setOutOfOffice, description: "Mark yourself away.", gives: awayStatus, side_effect: true, parameters: [{name: until, type: string, description: "Last day away."}]}
