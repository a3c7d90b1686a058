format_version: 1
domain: photo_albums
tools:
  - {name: photos-by-content, description: "Searches the whole library for pictures that show a given thing, using automatic image labels.", gives: photo, parameters: [{name: subject, type: string, description: "What is in the picture."}]}
  - {name: photos-by-date, description: "Searches the whole library for pictures that were taken on a given day.", gives: photo, parameters: [{name: date, type: string, description: "Day taken."}]}
  - {name: photos-in-album, description: "Returns every picture that an album contains.", needs: [album], gives: photo}
  - {name: photos-of-person, description: "Returns the pictures in which a recognised person appears.", needs: [person], gives: photo}
  - {name: photos-blurry, description: "Returns pictures that are out of focus or shaken.", gives: photo}
  - {name: album-find, description: "Finds one of your albums by its name.", gives: album, parameters: [{name: album_name, type: string, description: "Album name."}]}
  - {name: albums-shared-with-me, description: "Lists the albums that other people have shared with you.", gives: album}
  - {name: person-find, description: "Finds a named face in the library.", gives: person, parameters: [{name: person_name, type: string, description: "Name."}]}
  - {name: photo-exif, description: "Returns the camera, lens and exposure settings of pictures.", needs: [photo], gives: exif}
  - {name: photo-place, description: "Returns the place where pictures were taken.", needs: [photo], gives: place}
  - {name: photo-comments, description: "Returns the comments and likes that pictures have received.", needs: [photo], gives: comment}
  - {name: album-members, description: "Lists the people who have access to an album.", needs: [album], gives: member}
  - {name: album-create, description: "Creates a new album out of a set of pictures.", needs: [photo], gives: new_album, side_effect: true, parameters: [{name: title, type: string, description: "Title."}]}
  - {name: album-add-photos, description: "Adds pictures to an album that already exists.", needs: [photo, album], gives: album_update, side_effect: true}
  - {name: album-invite, description: "Gives one person access to an album by email.", needs: [album], gives: share, side_effect: true, parameters: [{name: email, type: string, description: "Address."}]}
  - {name: album-public-link, description: "Creates a link with which anyone can view an album.", needs: [album], gives: share, side_effect: true, parameters: [{name: expires_days, type: integer, description: "Days until it lapses."}]}
  - {name: photo-favorite, description: "Marks pictures as favourites.", needs: [photo], gives: favorite, side_effect: true}
  - {name: photo-caption, description: "Sets the caption of pictures.", needs: [photo], gives: caption_update, side_effect: true, parameters: [{name: caption, type: string, description: "Text."}]}
  - {name: photo-rotate, description: "Rotates pictures clockwise.", needs: [photo], gives: rotation, side_effect: true, parameters: [{name: degrees, type: integer, description: "90, 180 or 270."}]}
  - {name: photo-trash, description: "Moves pictures to the trash.", needs: [photo], gives: trashing, side_effect: true}
  - {name: photo-download-zip, description: "Packs the original files into a zip archive.", needs: [photo], gives: zip_file}
  - {name: storage-usage, description: "Reports how much of the account's quota is used.", gives: quota}
