format_version: 1
domain: blood_bank
tools:
  - {name: findDonor, description: "Find a donor by name.", gives: donor, parameters: [{name: donorName, type: string, description: "Donor's name."}]}
  - {name: listEligibleDonors, description: "List donors who may give again now.", gives: donor, parameters: [{name: groups, type: array, description: "Blood groups wanted."}]}
  - {name: listLapsedDonors, description: "List donors who have stopped coming.", gives: donor, parameters: [{name: months, type: integer, description: "Months since the last donation."}]}
  - {name: traceDonor, description: "Get the donor who gave a unit.", needs: [unit], gives: donor}
  - {name: getDonationHistory, description: "A donor's past donations.", needs: [donor], gives: history}
  - {name: getUnitByBarcode, description: "Get one blood unit by barcode.", gives: unit, parameters: [{name: barcode, type: string, description: "Barcode on the bag."}]}
  - {name: listExpiringUnits, description: "List units close to expiry.", gives: unit, parameters: [{name: withinHours, type: integer, description: "Hours until expiry."}]}
  - {name: searchStock, description: "List available units of a component.", gives: unit, parameters: [{name: component, type: string, description: "Such as red cells or plasma."}, {name: irradiated, type: boolean, description: "Irradiated units only."}]}
  - {name: getScreeningResults, description: "Infection test results of a unit.", needs: [unit], gives: screening}
  - {name: getTemperatureLog, description: "Storage temperatures of a unit.", needs: [unit], gives: temperatureLog}
  - {name: getPatient, description: "Get a patient by record number.", gives: patient, parameters: [{name: mrn, type: string, description: "Medical record number."}]}
  - {name: getAntibodyProfile, description: "A patient's blood group and known antibodies.", needs: [patient], gives: antibodies}
  - {name: electronicCrossmatch, description: "Check a unit against a patient by computer.", needs: [unit, patient], gives: crossmatch}
  - {name: serologicalCrossmatch, description: "Order a bench compatibility test of a unit for a patient.", needs: [unit, patient], gives: crossmatch, side_effect: true}
  - {name: issueUnit, description: "Release a crossmatched unit to a ward.", needs: [crossmatch], gives: issue, side_effect: true, parameters: [{name: ward, type: string, description: "Receiving ward."}]}
  - {name: quarantineUnit, description: "Hold a unit out of use pending review.", needs: [unit], gives: statusChange, side_effect: true, parameters: [{name: reason, type: string, description: "Reason to record."}]}
  - {name: discardUnit, description: "Mark a unit for destruction.", needs: [unit], gives: statusChange, side_effect: true, parameters: [{name: reason, type: string, description: "Reason to record."}]}
  - {name: bookDonation, description: "Book a donor's appointment.", needs: [donor], gives: appointment, side_effect: true, parameters: [{name: slot, type: string, description: "Day and time."}]}
  - {name: deferDonor, description: "Bar a donor from giving for a period.", needs: [donor], gives: deferral, side_effect: true, parameters: [{name: weeks, type: integer, description: "Length in weeks."}]}
  - {name: textDonor, description: "Send a donor an SMS.", needs: [donor], gives: notice, side_effect: true, parameters: [{name: message, type: string, description: "Text to send."}]}
  - {name: emailDonor, description: "Send a donor an email.", needs: [donor], gives: notice, side_effect: true, parameters: [{name: subject, type: string, description: "Subject line."}]}
