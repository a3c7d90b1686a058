format_version: 1
domain: team_chat
tools:
  - {name: getChannelByName, description: "Get a channel by name.", gives: channel, parameters: [{name: channel_name, type: string, description: "Name, without the hash."}]}
  - {name: listStarredChannels, description: "Channels the caller has starred.", gives: channel}
  - {name: listInactiveChannels, description: "Channels with no recent posts.", gives: channel, parameters: [{name: idle_days, type: integer, description: "Days without a post."}]}
  - {name: createChannel, description: "Create a channel.", gives: channel, side_effect: true, parameters: [{name: channel_name, type: string, description: "Name, without the hash."}, {name: private, type: boolean, description: "Invitation only."}]}
  - {name: findUsers, description: "Look up users by display name.", gives: user, parameters: [{name: names, type: array, description: "Display names."}]}
  - {name: listChannelMembers, description: "Members of a channel.", needs: [channel], gives: user}
  - {name: listGuests, description: "External guest accounts in the workspace.", gives: user}
  - {name: getPresence, description: "A user's online state and status line.", needs: [user], gives: presence}
  - {name: searchMessages, description: "Search all messages by text.", gives: message, parameters: [{name: query, type: string, description: "Search text."}]}
  - {name: getChannelHistory, description: "Latest messages in a channel.", needs: [channel], gives: message, parameters: [{name: limit, type: integer, description: "Number of messages."}]}
  - {name: listMentions, description: "Messages that mention the caller.", gives: message}
  - {name: getThreadReplies, description: "Replies under a message.", needs: [message], gives: thread}
  - {name: summarizeThread, description: "Short recap of a thread.", needs: [thread], gives: recap}
  - {name: postMessage, description: "Post to a channel now.", needs: [channel], gives: sent_message, side_effect: true, parameters: [{name: text, type: string, description: "Message text."}]}
  - {name: scheduleMessage, description: "Queue a channel post for later.", needs: [channel], gives: sent_message, side_effect: true, parameters: [{name: text, type: string, description: "Message text."}, {name: post_at, type: string, description: "When to post."}]}
  - {name: sendDirectMessage, description: "Message a user privately.", needs: [user], gives: sent_message, side_effect: true, parameters: [{name: text, type: string, description: "Message text."}]}
  - {name: addReaction, description: "React to a message with an emoji.", needs: [message], gives: reaction, side_effect: true, parameters: [{name: emoji, type: string, description: "Emoji name."}]}
  - {name: pinMessage, description: "Pin a message.", needs: [message], gives: pin, side_effect: true}
  - {name: inviteToChannel, description: "Add users to a channel.", needs: [channel, user], gives: invitation, side_effect: true}
  - {name: archiveChannel, description: "Archive a channel.", needs: [channel], gives: archival, side_effect: true}
