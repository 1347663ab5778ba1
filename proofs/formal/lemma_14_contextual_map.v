(** Lemma 14: one number for every token in its context.

    The context id is (2r' + 1) z + x, where x is the token's id of Lemma 19 and z is the
    sequence's id of Lemma 20. A fifth row carries x past the rounds. The embedding enlarges
    short tokens, which keeps Lemma 19's weights below r'.

    Stated in statements/minimax/Lemma14.v. *)

From Coq Require Import Reals List Permutation Lra Lia Psatz.
From Lemmaformer Require Import Model Lipschitz Sums RealFacts Blocks Tables Attending Dot.
From Lemmaformer Require Import Sequences Stages Rounds Tallies.
From Lemmaformer Require Import lemma_16_direction lemma_18_soft_maximum lemma_19_token_ids.
From Lemmaformer Require Export ContextMap.
Import ListNotations.
Open Scope R_scope.

Theorem lemma_14_holds : lemma_14.
Proof.
  intros d n N r phi X Hd Hn HN Hr Hphi HX.
  destruct (token_direction_exists d n N X Hd) as [u Hu]. exists u. cbv zeta.
  rewrite <- repaired_sharpness.
  apply context_network_works; try easy; try apply Rle_refl; [apply Hu | |].
  - unfold ceiling, raised. cbn [counts longest_profile]. lra.
  - eapply Rle_trans; [|apply Rmax_l]. lra.
Qed.

Theorem lemma_14_without_repeats_holds : lemma_14_without_repeats.
Proof. exact context_map_without_repeats. Qed.
