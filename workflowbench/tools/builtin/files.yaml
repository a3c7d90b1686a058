format_version: 1
domain: files
artifacts:
  storage_account: the storage account
  retention_policy: the retention policy
  backup_vault: the backup vault
  team_keyring: the team keyring
  folder_listing: a file listing
  chosen_files: a selection of files
  local_copies: local copies of the files
  document_text: text from the documents
  document_labels: document labels
  file_checksums: file checksums
  backup_inventory: a backup inventory
  backup_differences: differences from the backup
  file_archive: an archive
  encrypted_archive: an encrypted archive
  archive_upload_receipt: a receipt for the upload
  search_index_receipt: a receipt for the indexing
  retention_receipt: a receipt for the retention change
  storage_audit: a storage audit
tools:
  - name: list_shared_drive_files
    description: Lists the files in a folder of the team's shared drive.
    operation: fetch
    capability: shared_drive_listing
    needs: [storage_account]
    gives: folder_listing
    parameters:
      - name: folder_path
        type: string
        description: Folder to look in.
        examples: ["/projects", "/shared/contracts", "/scans"]
    reliability: 0.83
    error_codes: [unavailable, credentials_expired]
    requests:
      - look in the shared drive
      - go through the files on the team drive
  - name: list_shared_drive_webdav
    alternative_to: list_shared_drive_files
    description: Lists a folder of the team's shared drive over WebDAV.
    reliability: 0.84
    error_codes: [unavailable, credentials_expired]

  - name: list_sftp_drop_files
    description: Lists the files that partners have left on the SFTP server.
    operation: fetch
    capability: sftp_drop_listing
    needs: [storage_account]
    gives: folder_listing
    parameters:
      - name: folder_path
        type: string
        description: Folder to look in.
        examples: ["/projects", "/shared/contracts", "/scans"]
    reliability: 0.82
    error_codes: [timeout, credentials_expired]
    requests:
      - look in the sftp drop
      - go through the files that partners uploaded

  - name: find_recent_files
    description: Selects the files that were modified most recently.
    operation: filter
    capability: recent_file_selection
    needs: [folder_listing]
    gives: chosen_files
    parameters:
      - name: max_files
        type: integer
        description: Largest number of files to take.
        examples: [200, 1000, 5000]
    reliability: 0.99
    error_codes: [timeout, unavailable]
    requests:
      - pick the most recently changed files
      - take the newest files

  - name: find_stale_files
    description: Selects the files that have gone longest without being opened.
    operation: filter
    capability: stale_file_selection
    needs: [folder_listing]
    gives: chosen_files
    parameters:
      - name: max_files
        type: integer
        description: Largest number of files to take.
        examples: [200, 1000, 5000]
    reliability: 0.96
    error_codes: [timeout, unavailable]
    requests:
      - pick the files nobody has opened for ages
      - take the longest-unused files
  - name: scan_last_access_times
    alternative_to: find_stale_files
    description: Scans access times to select the files unused for longest.
    reliability: 0.93
    error_codes: [timeout, unavailable, crashed]

  - name: find_largest_files
    description: Selects the files that take up the most space.
    operation: filter
    capability: large_file_selection
    needs: [folder_listing]
    gives: chosen_files
    parameters:
      - name: max_files
        type: integer
        description: Largest number of files to take.
        examples: [200, 1000, 5000]
    reliability: 0.89
    error_codes: [timeout, unavailable]
    requests:
      - pick the biggest files
      - take the files that use the most space
  - name: scan_disk_usage
    alternative_to: find_largest_files
    description: Runs a disk usage scan to select the largest files.
    reliability: 0.80
    error_codes: [timeout, unavailable, crashed]

  - name: download_files
    description: Downloads the selected files to a working folder.
    operation: fetch
    capability: file_download
    needs: [chosen_files]
    gives: local_copies
    parameters: []
    reliability: 0.90
    error_codes: [unavailable, credentials_expired]
    requests:
      - download the files
      - get local copies of the files
  - name: sync_files_with_rclone
    alternative_to: download_files
    description: Copies the selected files to a working folder with rclone.
    reliability: 0.88
    error_codes: [unavailable, credentials_expired]

  - name: extract_body_text
    description: Extracts the main body text of each document.
    operation: parse
    capability: body_text_extraction
    needs: [local_copies]
    gives: document_text
    parameters:
      - name: document_language
        type: string
        description: Language in which the documents are written.
        examples: ["English", "German", "French"]
    reliability: 0.86
    error_codes: [timeout, unavailable, crashed]
    requests:
      - pull out the body text
      - read the main text of each document
  - name: extract_body_text_with_ocr_api
    alternative_to: extract_body_text
    description: Reads the main body text of each document with a hosted OCR service.
    reliability: 0.87
    error_codes: [timeout, unavailable, credentials_expired]

  - name: extract_reviewer_comments
    description: Extracts the comments and annotations left in each document.
    operation: parse
    capability: comment_extraction
    needs: [local_copies]
    gives: document_text
    parameters:
      - name: document_language
        type: string
        description: Language in which the documents are written.
        examples: ["English", "German", "French"]
    reliability: 0.96
    error_codes: [timeout, crashed]
    requests:
      - pull out the reviewers' comments
      - read the margin notes in each document

  - name: label_documents_by_topic
    description: Labels each document with its subject.
    operation: classify
    capability: topic_labelling
    needs: [document_text]
    gives: document_labels
    parameters: []
    reliability: 0.89
    error_codes: [timeout, unavailable, crashed]
    requests:
      - tag the documents by topic
      - sort the documents by what they are about

  - name: label_documents_by_sensitivity
    description: Labels each document as public, internal or confidential.
    operation: classify
    capability: sensitivity_labelling
    needs: [document_text]
    gives: document_labels
    parameters: []
    reliability: 0.87
    error_codes: [timeout, unavailable, crashed]
    requests:
      - tag the documents by sensitivity
      - work out how confidential each document is
  - name: classify_sensitivity_with_dlp
    alternative_to: label_documents_by_sensitivity
    description: Labels each document's confidentiality with a data loss prevention service.
    reliability: 0.85
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]

  - name: hash_files_sha256
    description: Computes the SHA-256 digest of each file.
    operation: compute
    capability: sha_checksumming
    needs: [local_copies]
    gives: file_checksums
    parameters: []
    reliability: 0.88
    error_codes: [timeout, unavailable, crashed]
    requests:
      - take cryptographic hashes of the files
      - fingerprint the files with a secure hash
  - name: run_openssl_digest
    alternative_to: hash_files_sha256
    description: Computes each file's cryptographic SHA-256 digest with OpenSSL.
    reliability: 0.81
    error_codes: [timeout, unavailable]

  - name: hash_files_crc32
    description: Computes a fast CRC-32 checksum of each file.
    operation: compute
    capability: crc_checksumming
    needs: [local_copies]
    gives: file_checksums
    parameters: []
    reliability: 0.97
    error_codes: [timeout, unavailable]
    requests:
      - take quick crc checksums of the files
      - fingerprint the files with a cyclic redundancy check

  - name: fetch_nightly_backup_inventory
    description: Fetches the file inventory of the latest nightly backup.
    operation: fetch
    capability: nightly_backup_lookup
    needs: [backup_vault]
    gives: backup_inventory
    parameters: []
    reliability: 0.97
    error_codes: [rate_limited, unavailable, credentials_expired]
    requests:
      - check against the nightly backup
      - use last night's backup as the reference

  - name: fetch_monthly_backup_inventory
    description: Fetches the file inventory of the latest monthly backup.
    operation: fetch
    capability: monthly_backup_lookup
    needs: [backup_vault]
    gives: backup_inventory
    parameters: []
    reliability: 0.86
    error_codes: [timeout, rate_limited, unavailable]
    requests:
      - check against the monthly backup
      - use the month-end backup as the reference
  - name: query_monthly_backup_catalog
    alternative_to: fetch_monthly_backup_inventory
    description: Reads the latest monthly backup's inventory from the backup catalog database.
    reliability: 0.90
    error_codes: [timeout, unavailable, credentials_expired]

  - name: find_files_missing_from_backup
    description: Lists the files that have no copy in a backup.
    operation: join
    capability: missing_backup_detection
    needs: [file_checksums, backup_inventory]
    gives: backup_differences
    parameters: []
    reliability: 0.84
    error_codes: [timeout, unavailable]
    requests:
      - find the files that were never backed up
      - spot what the backup lacks altogether

  - name: find_files_changed_since_backup
    description: Lists the files whose checksum differs from their backed-up copy.
    operation: join
    capability: changed_file_detection
    needs: [file_checksums, backup_inventory]
    gives: backup_differences
    parameters: []
    reliability: 0.95
    error_codes: [timeout, unavailable]
    requests:
      - find the files that changed since the backup
      - spot the files whose backup is out of date
  - name: diff_backup_checksums
    alternative_to: find_files_changed_since_backup
    description: Compares checksums with a backup to list the files modified since it was taken.
    reliability: 0.82
    error_codes: [timeout, unavailable, crashed]

  - name: pack_zip_archive
    description: Packs the files that differ from the backup into a ZIP archive.
    operation: transform
    capability: zip_packing
    needs: [local_copies, backup_differences]
    gives: file_archive
    parameters:
      - name: archive_name
        type: string
        description: Name of the archive without its extension.
        examples: ["records-2025", "project-handover"]
    reliability: 0.91
    error_codes: [timeout, unavailable, crashed]
    requests:
      - zip up the affected files
      - bundle the files as a zip
  - name: pack_zip_with_7zip
    alternative_to: pack_zip_archive
    description: Builds a ZIP archive of the files that differ from the backup with 7-Zip.
    reliability: 0.93
    error_codes: [timeout, unavailable, crashed]

  - name: pack_tar_archive
    description: Packs the files that differ from the backup into a compressed tar archive.
    operation: transform
    capability: tar_packing
    needs: [local_copies, backup_differences]
    gives: file_archive
    parameters:
      - name: archive_name
        type: string
        description: Name of the archive without its extension.
        examples: ["records-2025", "project-handover"]
    reliability: 0.92
    error_codes: [timeout, crashed]
    requests:
      - make a tarball of the affected files
      - bundle the files as a compressed tar

  - name: encrypt_archive_gpg
    description: Encrypts an archive with a key from the keyring using GnuPG.
    operation: transform
    capability: archive_encryption
    needs: [file_archive, team_keyring]
    gives: encrypted_archive
    parameters:
      - name: key_label
        type: string
        description: Label of the key in the keyring.
        examples: ["backup-key", "records-key"]
    reliability: 0.98
    error_codes: [timeout, unavailable, crashed]
    requests:
      - encrypt the archive
      - lock the archive with our key

  - name: upload_to_cold_storage
    description: Uploads an encrypted archive to the cheap storage tier that takes hours to restore.
    operation: write
    capability: cold_storage_upload
    needs: [encrypted_archive]
    gives: archive_upload_receipt
    parameters:
      - name: bucket_name
        type: string
        description: Bucket to upload to.
        examples: ["company-archive", "offsite-copies"]
    side_effect: true
    reliability: 0.91
    error_codes: [timeout, rate_limited]
    requests:
      - put the archive in cold storage
      - store the archive in the cheapest long-term tier

  - name: upload_to_hot_storage
    description: Uploads an encrypted archive to the storage tier with instant access.
    operation: write
    capability: hot_storage_upload
    needs: [encrypted_archive]
    gives: archive_upload_receipt
    parameters:
      - name: bucket_name
        type: string
        description: Bucket to upload to.
        examples: ["company-archive", "offsite-copies"]
    side_effect: true
    reliability: 0.98
    error_codes: [timeout, rate_limited, unavailable]
    requests:
      - put the archive in hot storage
      - store the archive where it can be fetched at once
  - name: multipart_upload_hot_tier
    alternative_to: upload_to_hot_storage
    description: Uploads an encrypted archive in parts to instant-access hot storage.
    reliability: 0.92
    error_codes: [timeout, rate_limited, unavailable]

  - name: index_documents_for_search
    description: Adds text and labels to the company search index.
    operation: write
    capability: document_indexing
    needs: [document_text, document_labels]
    gives: search_index_receipt
    parameters:
      - name: index_name
        type: string
        description: Search index to add to.
        examples: ["documents", "knowledge-base"]
    side_effect: true
    reliability: 0.99
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - make the documents searchable
      - add the documents to the search index
  - name: bulk_index_documents
    alternative_to: index_documents_for_search
    description: Adds text and labels to the company search index through its bulk API.
    reliability: 0.95
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]

  - name: place_legal_hold
    description: Places files under a legal hold so that nobody can delete them.
    operation: update
    capability: legal_hold_placement
    needs: [chosen_files, retention_policy]
    gives: retention_receipt
    parameters: []
    side_effect: true
    reliability: 0.94
    error_codes: [timeout, rate_limited, credentials_expired]
    requests:
      - put the files on legal hold
      - protect the files from deletion

  - name: schedule_file_deletion
    description: Schedules files for deletion at the end of their retention period.
    operation: update
    capability: file_deletion_scheduling
    needs: [chosen_files, retention_policy]
    gives: retention_receipt
    parameters: []
    side_effect: true
    reliability: 0.94
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - schedule the files for deletion
      - have the files purged once their retention ends
  - name: apply_expiry_lifecycle_rule
    alternative_to: schedule_file_deletion
    description: Sets a storage lifecycle rule that deletes files when their retention period ends.
    reliability: 0.88
    error_codes: [timeout, rate_limited, unavailable]

  - name: render_storage_audit
    description: Writes an audit of backup gaps, grouped by document label.
    operation: render
    capability: storage_audit_rendering
    needs: [document_labels, backup_differences]
    gives: storage_audit
    parameters:
      - name: include_paths
        type: boolean
        description: Whether full file paths are shown.
        examples: [true, false]
    reliability: 0.85
    error_codes: [timeout, unavailable]
    requests:
      - write a storage audit
      - report on the gaps in the backup
  - name: typeset_storage_audit
    alternative_to: render_storage_audit
    description: Typesets an audit of backup gaps by document label with LaTeX.
    reliability: 0.92
    error_codes: [timeout, unavailable, crashed]
