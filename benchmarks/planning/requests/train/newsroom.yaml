format_version: 1
domain: newsroom
tools:
  - {name: wire_story_selection, description: "Pulls the latest news agency copy on a topic.", gives: story, parameters: [{name: topic, type: string, description: "Subject of the story."}]}
  - {name: staff_draft_retrieval, description: "Opens a story filed by one of our own reporters.", gives: story, parameters: [{name: slug, type: string, description: "Working name of the story."}, {name: reporter, type: string, description: "Who filed it."}]}
  - {name: archive_story_search, description: "Finds a story that the paper published in the past.", gives: story, parameters: [{name: topic, type: string, description: "Subject of the story."}, {name: year, type: integer, description: "Year of publication."}]}
  - {name: fact_verification, description: "Checks the names, figures and claims in a story against sources.", needs: [story], gives: fact_report}
  - {name: legal_risk_review, description: "Flags passages that risk libel or contempt of court.", needs: [story], gives: legal_report}
  - {name: house_style_edit, description: "Corrects spelling, grammar and house style without changing the length.", needs: [story], gives: edited_copy}
  - {name: length_cut, description: "Shortens a story to a word count.", needs: [story], gives: edited_copy, parameters: [{name: word_count, type: integer, description: "Target number of words."}]}
  - {name: story_translation, description: "Renders a story in another language.", needs: [story], gives: edited_copy, parameters: [{name: language, type: string, description: "Target language."}]}
  - {name: headline_suggestion, description: "Proposes headlines for a story.", needs: [story], gives: headlines, parameters: [{name: options, type: integer, description: "How many to propose."}]}
  - {name: staff_photo_search, description: "Finds pictures taken by the paper's own photographers.", gives: photo, parameters: [{name: depicts, type: string, description: "What the picture shows."}]}
  - {name: agency_photo_search, description: "Finds licensable pictures from photo agencies.", gives: photo, parameters: [{name: depicts, type: string, description: "What the picture shows."}, {name: max_fee, type: number, description: "Highest licence fee."}]}
  - {name: photo_captioning, description: "Writes a caption and credit line for a picture.", needs: [photo], gives: caption}
  - {name: print_page_layout, description: "Places edited copy and a picture on a page of the print edition.", needs: [edited_copy, photo], gives: page_proof, parameters: [{name: page, type: integer, description: "Page number."}]}
  - {name: printer_handoff, description: "Sends a finished page proof to the printing plant.", needs: [page_proof], gives: print_order, side_effect: true}
  - {name: immediate_web_publication, description: "Publishes edited copy on the website at once.", needs: [edited_copy], gives: web_article, side_effect: true, parameters: [{name: paywalled, type: boolean, description: "For subscribers only."}]}
  - {name: embargoed_web_publication, description: "Queues edited copy to appear on the website at a set time.", needs: [edited_copy], gives: web_article, side_effect: true, parameters: [{name: embargo, type: string, description: "When it may appear."}]}
  - {name: breaking_news_alert, description: "Pushes a notification about an article to app users.", needs: [web_article], gives: alert, side_effect: true, parameters: [{name: alert_text, type: string, description: "Wording of the alert."}]}
  - {name: social_promotion, description: "Posts an article on the paper's social media accounts.", needs: [web_article], gives: social_post, side_effect: true, parameters: [{name: networks, type: array, description: "Where to post."}]}
  - {name: readership_summary, description: "Reports the page views and reading time of a story.", needs: [story], gives: readership}
  - {name: correction_notice, description: "Appends a public correction to a story.", needs: [story], gives: correction, side_effect: true, parameters: [{name: wording, type: string, description: "Text of the correction."}]}
