format_version: 1
domain: website_cms
tools:
  - {name: getPageBySlug, description: "Get a page by URL path.", gives: page, parameters: [{name: slug, type: string, description: "URL path."}]}
  - {name: searchPages, description: "Search page text.", gives: page, parameters: [{name: q, type: string, description: "Search terms."}]}
  - {name: listDrafts, description: "List unpublished pages.", gives: page, parameters: [{name: author, type: string, description: "Only drafts by this person."}]}
  - {name: listStalePages, description: "List pages not edited recently.", gives: page, parameters: [{name: months, type: integer, description: "Months since the last edit."}]}
  - {name: createPage, description: "Create a blank page.", gives: page, side_effect: true, parameters: [{name: title, type: string, description: "Page title."}]}
  - {name: searchMedia, description: "Find an image in the media library.", gives: image, parameters: [{name: keyword, type: string, description: "What the image shows."}]}
  - {name: uploadMedia, description: "Upload a local image file.", gives: image, side_effect: true, parameters: [{name: file_path, type: string, description: "Path of the file."}]}
  - {name: resizeImage, description: "Make a scaled copy of an image.", needs: [image], gives: rendition, parameters: [{name: width, type: integer, description: "Width in pixels."}]}
  - {name: setFeaturedImage, description: "Set a page's hero image.", needs: [page, image], gives: hero, side_effect: true}
  - {name: listRevisions, description: "Get a page's edit history.", needs: [page], gives: revision}
  - {name: diffRevisions, description: "Compare the last two revisions.", needs: [revision], gives: diff}
  - {name: restoreRevision, description: "Roll back to the previous revision.", needs: [revision], gives: rollback, side_effect: true}
  - {name: checkLinks, description: "Scan a page for broken links.", needs: [page], gives: audit}
  - {name: checkSeo, description: "Audit a page for search engine ranking.", needs: [page], gives: audit}
  - {name: checkAccessibility, description: "Audit a page against WCAG.", needs: [page], gives: audit}
  - {name: emailAudit, description: "Email audit results.", needs: [audit], gives: audit_email, side_effect: true, parameters: [{name: to, type: string, description: "Recipient."}]}
  - {name: getPageViews, description: "Get traffic counts for a page.", needs: [page], gives: traffic, parameters: [{name: days, type: integer, description: "Days to look back."}]}
  - {name: addTags, description: "Add tags to a page.", needs: [page], gives: tagging, side_effect: true, parameters: [{name: tags, type: array, description: "Tags to add."}]}
  - {name: publishNow, description: "Publish a page immediately.", needs: [page], gives: publication, side_effect: true, parameters: [{name: notify_subscribers, type: boolean, description: "Alert subscribers."}]}
  - {name: schedulePublish, description: "Publish a page at a later date.", needs: [page], gives: publication, side_effect: true, parameters: [{name: publish_on, type: string, description: "Date to go live."}]}
  - {name: purgeCache, description: "Invalidate a page in the CDN.", needs: [page], gives: purge, side_effect: true}
