format_version: 1
domain: museum_collection
tools:
  - {name: accession_number_lookup, description: "Finds one object in the collection by its accession number.", gives: objects, parameters: [{name: accession_number, type: string, description: "The object's accession number."}]}
  - {name: maker_search, description: "Finds the objects made by a given artist or workshop.", gives: objects, parameters: [{name: maker, type: string, description: "The artist or workshop."}]}
  - {name: gallery_contents_selection, description: "Selects the objects that are on display in one gallery.", gives: objects, parameters: [{name: gallery, type: string, description: "The gallery's name."}]}
  - {name: recent_acquisition_selection, description: "Selects the objects that the museum has acquired recently.", gives: objects, parameters: [{name: months, type: integer, description: "Months to look back."}]}
  - {name: provenance_research, description: "Traces the past owners of each object.", needs: [objects], gives: provenance}
  - {name: stolen_art_screening, description: "Checks an ownership history against registers of stolen and looted art.", needs: [provenance], gives: screening_result}
  - {name: visual_condition_survey, description: "Records the surface damage that can be seen on each object by eye.", needs: [objects], gives: condition_report}
  - {name: radiographic_condition_survey, description: "Examines each object by X-ray for hidden damage and old repairs.", needs: [objects], gives: condition_report}
  - {name: conservation_work_order, description: "Asks a conservator to treat the damage in a condition report.", needs: [condition_report], gives: work_order, side_effect: true, parameters: [{name: conservator, type: string, description: "Who does the work."}, {name: budget, type: number, description: "Most that may be spent."}]}
  - {name: auction_comparable_valuation, description: "Estimates each object's value from recent auction sales of similar works.", needs: [objects], gives: valuation}
  - {name: independent_appraisal, description: "Commissions a formal valuation from an outside expert.", needs: [objects], gives: valuation, side_effect: true, parameters: [{name: appraiser, type: string, description: "The expert or firm."}]}
  - {name: insurance_certificate_issue, description: "Issues a certificate that insures objects for their valuation.", needs: [valuation], gives: certificate, side_effect: true}
  - {name: outgoing_loan_agreement, description: "Draws up an agreement to lend insured and surveyed objects to another institution.", needs: [condition_report, certificate], gives: loan, side_effect: true, parameters: [{name: borrower, type: string, description: "The borrowing institution."}, {name: weeks, type: integer, description: "Length of the loan in weeks."}]}
  - {name: archive_image_retrieval, description: "Retrieves the existing photographs of each object from the picture archive.", needs: [objects], gives: images}
  - {name: studio_photography, description: "Has new photographs of each object taken in the studio.", needs: [objects], gives: images, side_effect: true, parameters: [{name: views, type: array, description: "Views to shoot."}]}
  - {name: scholarly_label_writing, description: "Writes a wall label for adult and specialist visitors.", needs: [objects], gives: label, parameters: [{name: word_limit, type: integer, description: "Most words allowed."}]}
  - {name: family_label_writing, description: "Writes a simple wall label for children and families.", needs: [objects], gives: label, parameters: [{name: reading_age, type: integer, description: "The readers' age in years."}]}
  - {name: online_collection_publication, description: "Publishes objects on the museum's website with their images and label.", needs: [images, label], gives: web_entry, side_effect: true, parameters: [{name: allow_download, type: boolean, description: "Whether visitors may download the images."}]}
