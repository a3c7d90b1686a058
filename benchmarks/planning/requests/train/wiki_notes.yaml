format_version: 1
domain: wiki_notes
tools:
  - {name: find-page, description: "Locates a page by its title.", gives: page, parameters: [{name: title, type: string, description: "Page title."}]}
  - {name: search-text, description: "Locates pages whose body contains a phrase.", gives: page, parameters: [{name: phrase, type: string, description: "Phrase to match."}]}
  - {name: list-stale-pages, description: "Lists pages that nobody has edited for a while.", gives: page, parameters: [{name: months, type: integer, description: "Months without an edit."}]}
  - {name: list-starred-pages, description: "Lists the caller's favourite pages.", gives: page}
  - {name: read-page, description: "Returns the body of a page.", needs: [page], gives: content}
  - {name: summarize-content, description: "Condenses page content into a short digest.", needs: [content], gives: summary, parameters: [{name: sentences, type: integer, description: "Length."}]}
  - {name: extract-todos, description: "Collects unchecked tasks from page content.", needs: [content], gives: todo}
  - {name: get-history, description: "Returns the revisions of a page.", needs: [page], gives: revision}
  - {name: get-revision-author, description: "Returns the user who made a revision.", needs: [revision], gives: user}
  - {name: restore-revision, description: "Reverts a page to an earlier revision.", needs: [revision], gives: restoration, side_effect: true, parameters: [{name: version, type: integer, description: "Revision number."}]}
  - {name: find-user, description: "Looks up a workspace member.", gives: user, parameters: [{name: user_name, type: string, description: "Name."}]}
  - {name: get-backlinks, description: "Lists what links to a page.", needs: [page], gives: backlink}
  - {name: list-comments, description: "Lists the discussion threads on a page.", needs: [page], gives: comment}
  - {name: resolve-comments, description: "Marks threads as settled.", needs: [comment], gives: resolution, side_effect: true}
  - {name: find-space, description: "Looks up a space (a top-level section).", gives: space, parameters: [{name: space_name, type: string, description: "Name."}]}
  - {name: create-page, description: "Creates an empty page in a space.", needs: [space], gives: new_page, side_effect: true, parameters: [{name: new_title, type: string, description: "Title."}]}
  - {name: append-text, description: "Adds a paragraph at the end of a page.", needs: [page], gives: edit, side_effect: true, parameters: [{name: text, type: string, description: "Paragraph."}]}
  - {name: move-page, description: "Moves a page into a space.", needs: [page, space], gives: move, side_effect: true}
  - {name: archive-page, description: "Hides a page from navigation without erasing it.", needs: [page], gives: archival, side_effect: true}
  - {name: share-page, description: "Grants a member access to a page.", needs: [page, user], gives: grant, side_effect: true, parameters: [{name: role, type: string, description: "view or edit."}]}
  - {name: export-pdf, description: "Renders a page as PDF.", needs: [page], gives: export_file}
  - {name: export-markdown, description: "Renders a page as Markdown.", needs: [page], gives: export_file}
