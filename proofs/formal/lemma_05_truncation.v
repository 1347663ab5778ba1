(** Lemma 5: truncation to [-B, B] brings functions closer.

    Stated in statements/minimax/Lemma05.v. *)

From Coq Require Import Reals List Lra.
From Lemmaformer Require Import Model Rate.
From Lemmaformer Require Export Truncation.
Import ListNotations.
Open Scope R_scope.

Theorem lemma_5_distance_holds : lemma_5_distance.
Proof.
  intros U f1 f2 B x HB. unfold truncate, Rmin.
  destruct (Rle_dec (f1 x) B), (Rle_dec (f2 x) B); by_cases.
Qed.

Theorem lemma_5_target_holds : lemma_5_target.
Proof. exact truncate_nearer_target. Qed.

Theorem lemma_5_network_holds : lemma_5_network.
Proof.
  intros B HB. repeat split. intros X j.
  unfold run_block, run_affine, times. simpl. unfold relu, run_affine, times. simpl.
  unfold truncate, Rmin. destruct (Rle_dec (X O j) B); by_cases.
Qed.
