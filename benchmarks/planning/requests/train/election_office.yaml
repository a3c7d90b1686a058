format_version: 1
domain: election_office
tools:
  - {name: getVoterById, description: "Get a voter by registration number.", gives: voter, parameters: [{name: voterId, type: string, description: "Registration number."}]}
  - {name: searchVoters, description: "Search the roll by name.", gives: voter, parameters: [{name: voterName, type: string, description: "Voter's name."}]}
  - {name: listNewRegistrants, description: "List recently registered voters.", gives: voter, parameters: [{name: days, type: integer, description: "Days to look back."}]}
  - {name: updateVoterAddress, description: "Change a voter's address.", needs: [voter], gives: addressChange, side_effect: true, parameters: [{name: address, type: string, description: "New address."}]}
  - {name: mailVoterCard, description: "Mail a registration card.", needs: [voter], gives: card, side_effect: true}
  - {name: issueAbsenteeBallot, description: "Send a voter a mail ballot.", needs: [voter], gives: issuedBallot, side_effect: true, parameters: [{name: language, type: string, description: "Ballot language."}, {name: largePrint, type: boolean, description: "Use large type."}]}
  - {name: trackBallot, description: "Status of a voter's mail ballot.", needs: [voter], gives: ballotStatus}
  - {name: sendCureNotice, description: "Ask a voter to fix a ballot envelope defect.", needs: [ballotStatus], gives: cureNotice, side_effect: true, parameters: [{name: deadline, type: string, description: "Last day to respond."}]}
  - {name: getPrecinct, description: "Get a precinct by number.", gives: precinct, parameters: [{name: precinctNumber, type: integer, description: "Precinct number."}]}
  - {name: getVoterPrecinct, description: "Get the precinct a voter lives in.", needs: [voter], gives: precinct}
  - {name: listUnderstaffedPrecincts, description: "Precincts short of poll workers.", gives: precinct}
  - {name: getPollingPlace, description: "Polling location and hours.", needs: [precinct], gives: pollingPlace}
  - {name: getSampleBallot, description: "Contests on a precinct's ballot.", needs: [precinct], gives: sampleBallot}
  - {name: listStandbyWorkers, description: "Trained poll workers in reserve.", gives: workers}
  - {name: findPollWorker, description: "Find a poll worker by name.", gives: workers, parameters: [{name: workerName, type: string, description: "Worker's name."}]}
  - {name: assignWorkers, description: "Assign workers to a polling place.", needs: [workers, pollingPlace], gives: assignment, side_effect: true}
  - {name: requestSupplies, description: "Order supplies for a polling place.", needs: [pollingPlace], gives: supplyOrder, side_effect: true, parameters: [{name: items, type: array, description: "Supplies wanted."}]}
  - {name: getTurnout, description: "Share of registered voters who voted.", needs: [precinct], gives: turnout}
  - {name: getUnofficialResults, description: "Preliminary vote totals.", needs: [precinct], gives: results, parameters: [{name: contest, type: string, description: "Race or measure."}]}
  - {name: getCertifiedResults, description: "Final vote totals after the canvass.", needs: [precinct], gives: results, parameters: [{name: contest, type: string, description: "Race or measure."}]}
  - {name: drawAuditSample, description: "Pick random ballots for a hand check.", needs: [results], gives: auditSample, parameters: [{name: percent, type: number, description: "Percent of ballots."}]}
  - {name: publishResults, description: "Post results on the county website.", needs: [results], gives: publication, side_effect: true}
