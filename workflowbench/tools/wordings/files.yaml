goals:
  shared_drive_listing:
    - I'd like to know what files the team has on its shared drive
  sftp_drop_listing:
    - what have our partners left for us on the SFTP server?
  recent_file_selection:
    - which files have people edited lately?
    - I'd like a selection of the files with the freshest modification dates
  stale_file_selection:
    - which files have sat untouched the longest?
    - I'd like a selection of the files that no one seems to open any more
  large_file_selection:
    - which files are eating up our storage?
    - I'd like a selection of the heaviest files by size
  file_download:
    - I want to have the files here in a working folder
    - we'll be offline, so the files need to be on this machine
  body_text_extraction:
    - I need the actual prose of the documents as plain text
    - what do the documents themselves say? I'd like their main content as text
  comment_extraction:
    - I need the remarks and annotations that people left in the documents
    - what feedback did reviewers attach to the documents? I'd like it as text
  topic_labelling:
    - every document should carry a label for its subject
    - I'd like to know what subject each of the documents deals with
  sensitivity_labelling:
    - every document should be marked as public, internal or confidential
    - security wants to know how secret each of the documents is
  sha_checksumming:
    - I need a SHA-256 digest for every file
    - the auditors want a tamper-proof hash of each file
  crc_checksumming:
    - I need a CRC-32 for every file
    - a fast, non-cryptographic checksum of each file is all I'm after
  nightly_backup_lookup:
    - I'd like to see what went into the most recent overnight backup
  monthly_backup_lookup:
    - I'd like to see what went into the most recent of our once-a-month backups
  missing_backup_detection:
    - I want to know which files have no backup copy at all
    - are any files absent from the backup? I need the list
  changed_file_detection:
    - I want to know which files no longer match their backed-up copy
    - have any files been modified after they were backed up? I need the list
  zip_packing:
    - I'd like one .zip holding whatever differs from the backup
    - the files that are out of step with the backup should end up together in a ZIP archive
  tar_packing:
    - I'd like one .tar.gz holding whatever differs from the backup
    - the files that are out of step with the backup should end up together in a tar archive
  archive_encryption:
    - I need an archive that nobody can read without our key
    - what we want in the end is a GPG-encrypted bundle of the files
  cold_storage_upload:
    - the encrypted bundle should end up in low-cost storage, even if a restore takes hours
    - we want the archive parked in the cold tier, since we'll hardly ever need it
  hot_storage_upload:
    - the encrypted bundle should end up in storage that gives us instant access
    - we want the archive in the hot tier, since a restore mustn't keep us waiting
  document_indexing:
    - people should be able to find these documents through the company search
    - I want the documents and their labels to turn up when staff search for them
  legal_hold_placement:
    - with litigation coming, it must be impossible for anyone to delete these files
    - our lawyers want a hold on the files so that they are preserved
  file_deletion_scheduling:
    - these files should disappear when their retention period runs out
    - we want the files lined up to be erased as soon as policy allows
  storage_audit_rendering:
    - compliance is asking for an audit of where our backups fall short, by kind of document
    - I need an audit report that shows the backup shortfalls for each document label
details:
  shared_drive_listing:
    - the files live on the drive that the team shares
    - this concerns our own shared drive
  sftp_drop_listing:
    - the files live on the SFTP server
    - this concerns what partners have dropped off for us
  recent_file_selection:
    - only files that people edited lately matter
    - the ones with the freshest modification dates are in scope
  stale_file_selection:
    - only the files that have sat untouched the longest matter
    - the ones that no one seems to open any more are in scope
  large_file_selection:
    - only the files that eat up most of our storage matter
    - the heaviest ones by size are in scope
  body_text_extraction:
    - it's the documents' own prose that counts
    - the text to go on is the main content of each one
  comment_extraction:
    - it's the remarks and annotations in the documents that count
    - the text to go on is the feedback that reviewers attached
  topic_labelling:
    - labels should say what subject a document deals with
    - we classify documents by theme
  sensitivity_labelling:
    - labels should say whether a document is public, internal or confidential
    - we classify documents by how secret they are
  sha_checksumming:
    - files are to be compared by SHA-256 digest
    - the checksums have to be tamper-proof
  crc_checksumming:
    - files are to be compared by CRC-32
    - the checksums should be the fast, non-cryptographic sort
  nightly_backup_lookup:
    - the baseline is the most recent overnight backup
    - by backup I mean the one that runs every night
  monthly_backup_lookup:
    - the baseline is the most recent monthly snapshot
    - by backup I mean the one that runs once a month
  missing_backup_detection:
    - the worry is files that have no backup copy at all
    - a file is a problem if it's absent from the backup
  changed_file_detection:
    - the worry is files that no longer match their backed-up copy
    - a file is a problem if it was modified after being backed up
  zip_packing:
    - the archive has to be a .zip
    - the other side can only open ZIP files
  tar_packing:
    - the archive has to be a .tar.gz
    - the other side expects a tar file
values:
  folder_path: ['The folder is "{}"', 'Everything is under "{}"']
  max_files: ["{} files is the ceiling", "No more than {} files, please"]
  document_language: ["The documents are in {}", "The files were all written in {}"]
  archive_name: ['The archive should be named "{}"', 'Call the bundle "{}"']
  key_label: ['The key to use is labelled "{}"', 'Our key is "{}" in the keyring']
  bucket_name: ['The bucket is "{}"', 'It belongs in the "{}" bucket']
  index_name: ['The search index is "{}"', 'They belong in the "{}" index']
switches:
  include_paths: {when_true: "Full file paths should be shown", when_false: "Leave the full file paths out"}
