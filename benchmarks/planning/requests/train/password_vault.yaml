format_version: 1
domain: password_vault
tools:
  - {name: items.search, description: "Find saved logins by title.", gives: item, parameters: [{name: title, type: string, description: "Item title."}]}
  - {name: items.matchUrl, description: "Logins saved for a website.", gives: item, parameters: [{name: url, type: string, description: "Site address."}]}
  - {name: items.listWeak, description: "Logins with weak passwords.", gives: item}
  - {name: items.listReused, description: "Logins that share a password.", gives: item}
  - {name: items.listBreached, description: "Logins found in known breaches.", gives: item}
  - {name: items.listStale, description: "Logins with an old password.", gives: item, parameters: [{name: olderThanDays, type: integer, description: "Days since last change."}]}
  - {name: items.getTotp, description: "Current one-time code.", needs: [item], gives: totp}
  - {name: items.copyPassword, description: "Copy the password to the clipboard.", needs: [item], gives: clipboard, side_effect: true, parameters: [{name: clearAfterSeconds, type: integer, description: "Seconds until it is cleared."}]}
  - {name: items.accessLog, description: "Who viewed or edited an item.", needs: [item], gives: access_log}
  - {name: generate.password, description: "Random character password.", gives: secret, parameters: [{name: length, type: integer, description: "Characters."}, {name: symbols, type: boolean, description: "Include symbols."}]}
  - {name: generate.passphrase, description: "Passphrase of random words.", gives: secret, parameters: [{name: words, type: integer, description: "Word count."}]}
  - {name: items.create, description: "Save a new login.", needs: [secret], gives: new_item, side_effect: true, parameters: [{name: name, type: string, description: "Name of the entry."}, {name: username, type: string, description: "Account username."}]}
  - {name: items.updatePassword, description: "Replace a stored password.", needs: [item, secret], gives: rotation, side_effect: true}
  - {name: members.find, description: "Find a team member.", gives: member, parameters: [{name: who, type: string, description: "Name or email."}]}
  - {name: share.withMember, description: "Give a member access to an item.", needs: [item, member], gives: share, side_effect: true, parameters: [{name: readOnly, type: boolean, description: "Forbid edits."}]}
  - {name: share.createLink, description: "Expiring link for an outsider.", needs: [item], gives: share, side_effect: true, parameters: [{name: expiresInHours, type: integer, description: "Lifetime in hours."}]}
  - {name: share.revoke, description: "Remove a member's access to an item.", needs: [item, member], gives: revocation, side_effect: true}
  - {name: items.move, description: "Move an item to a folder.", needs: [item], gives: relocation, side_effect: true, parameters: [{name: folder, type: string, description: "Folder name."}]}
  - {name: items.tag, description: "Add tags.", needs: [item], gives: tagging, side_effect: true, parameters: [{name: tags, type: array, description: "Tags to add."}]}
  - {name: items.delete, description: "Delete an item.", needs: [item], gives: deletion, side_effect: true}
