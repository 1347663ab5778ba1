(** Lemma 8: showing the whole input to every token.

    Each entry of X goes into a slot of its own, in which all other tokens hold 0. A head without
    keys averages the tokens, and n times that average is all of X, in every column.

    Stated in statements/minimax/Lemma08.v. *)

From Coq Require Import Reals List Lra Lia.
From Lemmaformer Require Import Model Sums RealFacts Blocks Tables Attending.
From Lemmaformer Require Export Flattening.
Import ListNotations.
Open Scope R_scope.

(** * Their sums *)

(** The same holds of an f with several outputs. *)
Lemma run_flattened d n b f X o j : maps (d * n) b f -> in_cube d n X ->
  run (flattened d n f) (above_codes d X) o j = eval f (row_by_row n X) o.
Proof.
  intros Hf HX. unfold run. cbn [flattened tokens stages first_block run_stages].
  rewrite run_block_eval, (eval_on_lower_rows _ b), (eval_ext _ b f _ (row_by_row n X) Hf); trivial.
  intros s Hs. apply gathered; trivial. intros i k Hi _. unfold embed, product. simpl.
  rewrite Sum_eye by easy. apply Rplus_0_r.
Qed.

(** * Sizes and weights *)

Theorem lemma_8_holds : lemma_8.
Proof.
  intros d n f B Hn Hf HB T. destruct (on_lower_rows_maps _ _ _ Hf) as [Hfits Hout].
  split; [|split; [split; [|split; [|split]] | split]].
  - intros X j HX _. now apply (run_flattened d n 1).
  - easy.
  - unfold block_sizes. simpl. unfold on_lower_rows. rewrite depth_prepend, width_prepend.
    unfold width at 1. simpl. now rewrite Nat.max_0_r.
  - reflexivity.
  - unfold dimension_vector. simpl. now rewrite Hout, Nat.add_0_r.
  - pose proof (Rmax_l B 1). pose proof (Rmax_r B 1).
    apply bounded_by_flat_map, Forall_cons, Forall_cons, Forall_nil; [now apply spread_le|].
    apply (on_lower_rows_le _ 1); [lra | easy | now apply (block_le_weaken _ B)].
  - apply bounded_by_flat_map, Forall_cons, Forall_nil. now apply sum_slots_le.
Qed.
