format_version: 1
domain: public_library
tools:
  - {name: catalog_title_search, description: "Use this to look for a book in the catalogue when its title is known.", gives: book, parameters: [{name: title, type: string, description: "Title of the book."}]}
  - {name: catalog_author_search, description: "Use this to look for all books written by one author.", gives: book, parameters: [{name: author, type: string, description: "Name of the author."}]}
  - {name: catalog_new_arrivals, description: "Use this to see the books most recently added to the collection.", gives: book, parameters: [{name: genre, type: string, description: "Genre to restrict to."}]}
  - {name: book_copies, description: "Shows the physical copies of a book, with shelf mark and availability.", needs: [book], gives: copy}
  - {name: book_reviews, description: "Shows what readers have written about a book.", needs: [book], gives: review}
  - {name: book_similar, description: "Recommends other reading on the basis of a book.", needs: [book], gives: recommendation, parameters: [{name: count, type: integer, description: "How many."}]}
  - {name: copy_branch, description: "Tells you at which branch a copy is kept.", needs: [copy], gives: branch}
  - {name: branch_lookup, description: "Finds a branch by name, with its address.", gives: branch, parameters: [{name: branch_name, type: string, description: "Branch name."}]}
  - {name: branch_hours, description: "Gives the opening times of a branch.", needs: [branch], gives: hours}
  - {name: branch_events, description: "Lists the talks, clubs and story times coming up at a branch.", needs: [branch], gives: event}
  - {name: patron_by_name, description: "Finds a cardholder by name.", gives: patron, parameters: [{name: patron_name, type: string, description: "Name."}]}
  - {name: patron_by_card, description: "Finds a cardholder by library card number.", gives: patron, parameters: [{name: card, type: string, description: "Card number."}]}
  - {name: patron_loans, description: "Lists everything a patron has checked out, with due dates.", needs: [patron], gives: loan}
  - {name: patron_overdue_loans, description: "Lists only those loans of a patron that are past due.", needs: [patron], gives: loan}
  - {name: patron_fines, description: "Shows the charges that a patron has not yet paid.", needs: [patron], gives: fine}
  - {name: loan_renew, description: "Pushes back the due date of loans.", needs: [loan], gives: renewal, side_effect: true, parameters: [{name: weeks, type: integer, description: "Weeks to add."}]}
  - {name: loan_check_in, description: "Records that borrowed items have been brought back.", needs: [loan], gives: check_in, side_effect: true}
  - {name: fine_waive, description: "Forgives outstanding charges.", needs: [fine], gives: waiver, side_effect: true, parameters: [{name: reason, type: string, description: "Reason to record."}]}
  - {name: hold_place, description: "Puts a patron in the queue for a book.", needs: [book, patron], gives: hold, side_effect: true}
  - {name: copy_check_out, description: "Lends a copy to a patron.", needs: [copy, patron], gives: checkout, side_effect: true}
  - {name: event_register, description: "Signs a patron up for a branch event.", needs: [event, patron], gives: registration, side_effect: true}
  - {name: study_room_reserve, description: "Reserves a study room at a branch.", needs: [branch], gives: room_booking, side_effect: true, parameters: [{name: date, type: string, description: "Day."}, {name: people, type: integer, description: "Group size."}]}
