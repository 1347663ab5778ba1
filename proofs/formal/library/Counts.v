(** Counting weights. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Theorems Sums RealFacts Blocks SizeFacts LastBlock Witness.
From Lemmaformer Require Import WitnessSizes.
From Lemmaformer Require Export CompactVariants.
Import ListNotations.
Open Scope R_scope.

Lemma count_nonzero_le_count l : count_nonzero l <= count l.
Proof.
  unfold count. rewrite <- (Rmult_1_r (INR _)), <- Sum_over_const.
  apply Sum_over_le. intros w _. destruct Req_EM_T; lra.
Qed.
