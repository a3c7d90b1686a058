format_version: 1
domain: task_board
tools:
  - {name: getBoard, description: "Get a board by name.", gives: board, parameters: [{name: boardName, type: string, description: "Name of the board."}]}
  - {name: listStarredBoards, description: "List the user's starred boards.", gives: board}
  - {name: searchCards, description: "Search cards by text.", gives: card, parameters: [{name: text, type: string, description: "Words to match."}, {name: includeArchived, type: boolean, description: "Also search archived cards."}]}
  - {name: getCardByKey, description: "Get one card by its key.", gives: card, parameters: [{name: key, type: string, description: "Card key."}]}
  - {name: listStaleCards, description: "List a board's cards with no recent activity.", needs: [board], gives: card, parameters: [{name: idleDays, type: integer, description: "Minimum days without activity."}]}
  - {name: listBlockedCards, description: "List a board's cards that are flagged as blocked.", needs: [board], gives: card}
  - {name: findMember, description: "Find a workspace member by name.", gives: member, parameters: [{name: memberName, type: string, description: "Name of the member."}]}
  - {name: getLeastLoadedMember, description: "Get the member with the fewest open cards.", gives: member}
  - {name: getActiveSprint, description: "Get a board's current sprint.", needs: [board], gives: sprint}
  - {name: getPreviousSprint, description: "Get a board's last completed sprint.", needs: [board], gives: sprint}
  - {name: getBurndown, description: "Chart remaining work per day of a sprint.", needs: [sprint], gives: burndown}
  - {name: getChecklist, description: "Get a card's checklist items.", needs: [card], gives: checklist}
  - {name: getCardActivity, description: "Get a card's change history.", needs: [card], gives: activity}
  - {name: createCard, description: "Create a card on a board.", needs: [board], gives: newCard, side_effect: true, parameters: [{name: title, type: string, description: "Card title."}]}
  - {name: moveCard, description: "Move a card to another column.", needs: [card], gives: move, side_effect: true, parameters: [{name: column, type: string, description: "Target column."}]}
  - {name: assignCard, description: "Make a member the owner of a card.", needs: [card, member], gives: assignment, side_effect: true}
  - {name: addLabels, description: "Add labels to a card.", needs: [card], gives: labelling, side_effect: true, parameters: [{name: labels, type: array, description: "Label names."}]}
  - {name: setEstimate, description: "Set a card's story points.", needs: [card], gives: estimate, side_effect: true, parameters: [{name: points, type: number, description: "Story points."}]}
  - {name: addToSprint, description: "Add a card to a sprint.", needs: [card, sprint], gives: sprintEntry, side_effect: true}
  - {name: archiveCard, description: "Archive a card; it can be restored.", needs: [card], gives: removal, side_effect: true}
  - {name: deleteCard, description: "Delete a card permanently.", needs: [card], gives: removal, side_effect: true}
