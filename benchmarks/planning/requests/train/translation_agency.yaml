format_version: 1
domain: translation_agency
tools:
  - {name: upload_document, description: "Upload a source file.", gives: document, side_effect: true, parameters: [{name: path, type: string, description: "File path."}]}
  - {name: get_job_document, description: "Source text of an existing job.", gives: document, parameters: [{name: job_id, type: string, description: "Job reference."}]}
  - {name: ocr_scan, description: "Extract source text from a scan or photo.", gives: document, parameters: [{name: image, type: string, description: "Image path."}]}
  - {name: detect_language, description: "Identify a document's language.", needs: [document], gives: source_language}
  - {name: count_words, description: "Word count with repetitions.", needs: [document], gives: word_count}
  - {name: quote_standard, description: "Price at normal turnaround.", needs: [word_count], gives: quote, parameters: [{name: rate_per_word, type: number, description: "Price per word."}]}
  - {name: quote_rush, description: "Price for express turnaround.", needs: [word_count], gives: quote, parameters: [{name: hours, type: integer, description: "Hours until due."}]}
  - {name: send_quote, description: "Email a quote to the client.", needs: [quote], gives: sent_quote, side_effect: true, parameters: [{name: email, type: string, description: "Client address."}]}
  - {name: get_linguist_by_name, description: "Look up a translator.", gives: linguist, parameters: [{name: linguist_name, type: string, description: "Translator's name."}]}
  - {name: search_linguists_by_field, description: "Translators with a subject specialism.", gives: linguist, parameters: [{name: field, type: string, description: "Subject area."}]}
  - {name: list_free_linguists, description: "Translators with no current work.", gives: linguist}
  - {name: machine_translate, description: "Instant automatic translation.", needs: [document], gives: translation, parameters: [{name: languages, type: array, description: "Target languages."}, {name: formal, type: boolean, description: "Use the formal register."}]}
  - {name: assign_translation, description: "Have a linguist translate a document.", needs: [document, linguist], gives: translation, side_effect: true, parameters: [{name: languages, type: array, description: "Target languages."}, {name: due, type: string, description: "Due date."}]}
  - {name: extract_terms, description: "Build a glossary of key terms.", needs: [document], gives: glossary}
  - {name: check_terminology, description: "Check a translation against a glossary.", needs: [translation, glossary], gives: term_report}
  - {name: proofread, description: "Review spelling and grammar of a translation.", needs: [translation], gives: review}
  - {name: back_translate, description: "Review meaning by translating back to the source.", needs: [translation], gives: review}
  - {name: certify_translation, description: "Add a sworn statement and stamp.", needs: [translation], gives: certificate, side_effect: true}
  - {name: deliver_translation, description: "Send the finished files to the client.", needs: [translation], gives: delivery, side_effect: true, parameters: [{name: format, type: string, description: "File format."}]}
  - {name: create_invoice, description: "Bill a delivered job.", needs: [delivery], gives: invoice, side_effect: true, parameters: [{name: po_number, type: string, description: "Purchase order."}]}
