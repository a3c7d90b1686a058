format_version: 1
domain: email_client
tools:
  - {name: searchMessages, description: "Search mail by keyword.", gives: message, parameters: [{name: q, type: string, description: "Search terms."}]}
  - {name: listMessagesFromSender, description: "Messages from one sender.", gives: message, parameters: [{name: sender, type: string, description: "Sender name or address."}]}
  - {name: listUnread, description: "Unread inbox messages.", gives: message, parameters: [{name: maxResults, type: integer, description: "Most messages to return."}]}
  - {name: listStarred, description: "Starred messages.", gives: message}
  - {name: listSpam, description: "Contents of the junk folder.", gives: message}
  - {name: getThread, description: "Full conversation of a message.", needs: [message], gives: thread}
  - {name: summarizeThread, description: "Short summary of a thread.", needs: [thread], gives: summary}
  - {name: getHeaders, description: "Raw headers, with SPF and DKIM results.", needs: [message], gives: headers}
  - {name: listAttachments, description: "Files attached to a message.", needs: [message], gives: attachment}
  - {name: saveAttachment, description: "Download an attachment to disk.", needs: [attachment], gives: saved_file, side_effect: true, parameters: [{name: directory, type: string, description: "Destination path."}]}
  - {name: createDraft, description: "Compose a new message.", gives: draft, parameters: [{name: to, type: array, description: "Recipients."}, {name: subject, type: string, description: "Subject line."}]}
  - {name: createReplyDraft, description: "Draft a reply.", needs: [message], gives: draft, parameters: [{name: body, type: string, description: "Reply text."}, {name: replyAll, type: boolean, description: "Include all recipients."}]}
  - {name: createForwardDraft, description: "Draft a forward.", needs: [message], gives: draft, parameters: [{name: to, type: array, description: "Recipients."}]}
  - {name: sendDraft, description: "Send a draft now.", needs: [draft], gives: sent_mail, side_effect: true}
  - {name: scheduleSend, description: "Send a draft later.", needs: [draft], gives: sent_mail, side_effect: true, parameters: [{name: sendAt, type: string, description: "When to send."}]}
  - {name: addLabel, description: "Label a message.", needs: [message], gives: labelling, side_effect: true, parameters: [{name: label, type: string, description: "Label name."}]}
  - {name: archiveMessage, description: "Archive a message.", needs: [message], gives: move, side_effect: true}
  - {name: trashMessage, description: "Move a message to trash.", needs: [message], gives: move, side_effect: true}
  - {name: snoozeMessage, description: "Hide a message for a while.", needs: [message], gives: move, side_effect: true, parameters: [{name: hours, type: integer, description: "Hours to hide it."}]}
  - {name: unsubscribe, description: "Leave a message's mailing list.", needs: [message], gives: unsubscription, side_effect: true}
