format_version: 1
domain: vet_clinic
tools:
  - {name: findPatient, description: "Look up an animal by its name.", gives: patient, parameters: [{name: petName, type: string, description: "Animal's name."}]}
  - {name: scanMicrochip, description: "Look up an animal by its microchip number.", gives: patient, parameters: [{name: chip, type: string, description: "Chip number."}]}
  - {name: listInpatients, description: "List the animals currently staying in the hospital ward.", gives: patient}
  - {name: listVaccinesDue, description: "List the animals whose vaccinations fall due soon.", gives: patient, parameters: [{name: withinDays, type: integer, description: "Days ahead."}]}
  - {name: getOwner, description: "Get an animal's owner and contact details.", needs: [patient], gives: owner}
  - {name: getBalance, description: "Get what an owner owes the practice.", needs: [owner], gives: balance}
  - {name: getClinicalNotes, description: "Read an animal's medical history.", needs: [patient], gives: notes}
  - {name: getVaccinationRecord, description: "Read which vaccines an animal has had.", needs: [patient], gives: vaccinationRecord}
  - {name: getLabResults, description: "Read an animal's blood and urine results.", needs: [patient], gives: labResult}
  - {name: getPrescriptions, description: "List an animal's current medication.", needs: [patient], gives: prescription}
  - {name: getAppointments, description: "List an animal's upcoming appointments.", needs: [patient], gives: appointment}
  - {name: getAttendingVet, description: "Get the vet who takes an appointment.", needs: [appointment], gives: vet}
  - {name: findVet, description: "Look up a vet by name.", gives: vet, parameters: [{name: vetName, type: string, description: "Name."}]}
  - {name: getVetAvailability, description: "List a vet's open slots.", needs: [vet], gives: slot, parameters: [{name: day, type: string, description: "Day."}]}
  - {name: bookConsultation, description: "Book an ordinary consultation for an animal in a slot.", needs: [patient, slot], gives: booking, side_effect: true, parameters: [{name: reason, type: string, description: "Reason for the visit."}]}
  - {name: bookSurgery, description: "Book an operation for an animal in a slot.", needs: [patient, slot], gives: booking, side_effect: true, parameters: [{name: procedure, type: string, description: "Operation."}]}
  - {name: cancelAppointment, description: "Cancel an appointment.", needs: [appointment], gives: cancellation, side_effect: true}
  - {name: refillPrescription, description: "Authorise a repeat of existing medication.", needs: [prescription], gives: refill, side_effect: true, parameters: [{name: supplyDays, type: integer, description: "Days of supply."}]}
  - {name: recordWeight, description: "Add a weight to an animal's chart.", needs: [patient], gives: weightEntry, side_effect: true, parameters: [{name: kg, type: number, description: "Kilograms."}]}
  - {name: textOwner, description: "Send an owner a text message.", needs: [owner], gives: sentText, side_effect: true, parameters: [{name: message, type: string, description: "Text."}]}
  - {name: issueVaccineCertificate, description: "Issue a signed certificate from a vaccination record.", needs: [vaccinationRecord], gives: certificate, side_effect: true}
  - {name: dischargePatient, description: "Release an animal from the ward.", needs: [patient], gives: discharge, side_effect: true}
