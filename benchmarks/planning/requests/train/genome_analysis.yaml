format_version: 1
domain: genome_analysis
tools:
  - {name: local_fastq_import, description: "Loads raw sequencing reads from FASTQ files on disk.", gives: reads, parameters: [{name: fastq_path, type: string, description: "File or folder holding the reads."}]}
  - {name: public_archive_download, description: "Downloads the raw reads of a published run from the Sequence Read Archive.", gives: reads, parameters: [{name: accession, type: string, description: "Run accession."}]}
  - {name: sequencer_run_demultiplexing, description: "Splits the output of an in-house sequencer run into reads per sample by barcode.", gives: reads, parameters: [{name: flowcell, type: string, description: "Flow cell identifier."}]}
  - {name: read_quality_assessment, description: "Measures base quality, GC content and duplication in raw reads.", needs: [reads], gives: read_qc}
  - {name: adapter_trimming, description: "Removes adapters and low-quality ends from reads.", needs: [reads], gives: clean_reads, parameters: [{name: min_length, type: integer, description: "Shortest read to keep, in bases."}]}
  - {name: short_read_alignment, description: "Maps Illumina reads to a reference genome with BWA.", needs: [clean_reads], gives: alignment, parameters: [{name: reference, type: string, description: "Genome build."}]}
  - {name: long_read_alignment, description: "Maps Nanopore or PacBio reads to a reference genome with minimap2.", needs: [clean_reads], gives: alignment, parameters: [{name: reference, type: string, description: "Genome build."}]}
  - {name: de_novo_assembly, description: "Assembles reads into contigs without a reference.", needs: [clean_reads], gives: contigs}
  - {name: coverage_profile, description: "Computes the sequencing depth across an alignment.", needs: [alignment], gives: coverage}
  - {name: contamination_estimate, description: "Estimates how much of a sample's DNA comes from another individual.", needs: [alignment], gives: contamination}
  - {name: germline_variant_calling, description: "Calls inherited SNPs and small indels.", needs: [alignment], gives: variants}
  - {name: somatic_variant_calling, description: "Calls mutations acquired by a tumour.", needs: [alignment], gives: variants, parameters: [{name: min_vaf, type: number, description: "Lowest variant allele fraction to report."}]}
  - {name: structural_variant_calling, description: "Detects large deletions, inversions and translocations.", needs: [alignment], gives: variants}
  - {name: variant_annotation, description: "Adds the affected gene, predicted effect and known clinical significance to each variant.", needs: [variants], gives: annotated_variants, parameters: [{name: canonical_only, type: boolean, description: "Use only canonical transcripts."}]}
  - {name: gene_panel_selection, description: "Keeps the variants that fall in given genes.", needs: [annotated_variants], gives: shortlist, parameters: [{name: genes, type: array, description: "Gene symbols."}]}
  - {name: rare_variant_selection, description: "Keeps the variants that are uncommon in the general population.", needs: [annotated_variants], gives: shortlist, parameters: [{name: max_frequency, type: number, description: "Highest population frequency."}]}
  - {name: ancestry_inference, description: "Estimates a sample's continental ancestry from its variants.", needs: [variants], gives: ancestry}
  - {name: findings_report, description: "Writes a PDF report of the shortlisted variants.", needs: [shortlist], gives: report, parameters: [{name: title, type: string, description: "Title of the report."}]}
  - {name: geneticist_review_request, description: "Sends a report to a geneticist for sign-off.", needs: [report], gives: review_request, side_effect: true, parameters: [{name: reviewer, type: string, description: "Who should review it."}]}
  - {name: alignment_cold_storage, description: "Moves an alignment to long-term storage.", needs: [alignment], gives: storage_receipt, side_effect: true, parameters: [{name: years, type: integer, description: "Years to retain it."}]}
