(** The layers that gather the entries of all tokens in one column. *)

From Coq Require Import Reals List Lra Lia.
From Lemmaformer Require Import Model Sums RealFacts Blocks Tables Attending.
From Lemmaformer Require Export Lemma08.
Import ListNotations.
Open Scope R_scope.

(** * The slots *)

Lemma slot_in_range d n s : (s < d * n)%nat -> (s / n < d /\ s mod n < n)%nat.
Proof.
  intros Hs. assert (n <> O) by lia.
  split; [apply Nat.div_lt_upper_bound | apply Nat.mod_upper_bound]; lia.
Qed.

Lemma eval_spread_slot d n x s : (s < d * n)%nat ->
  eval (spread d n) x s = hinge (x (s / n)%nat + x (d + s mod n)%nat).
Proof.
  intros Hs. destruct (slot_in_range d n s Hs). unfold spread. rewrite eval_layer, eval_linear.
  unfold run_affine at 1, times. cbn [inputs weight bias]. rewrite Sum_eye, Rplus_0_r by easy.
  rewrite relu_hinge. f_equal. unfold run_affine, times. cbn [inputs weight bias].
  rewrite (Sum_ext _ _ _ (fun l _ => Rmult_plus_distr_r _ _ (x l))), Sum_plus, !Sum_eye by lia.
  apply Rplus_0_r.
Qed.

Lemma eval_spread_below d n x s : eval (spread d n) x (d * n + s)%nat = 0.
Proof.
  unfold spread. rewrite eval_layer, eval_linear. unfold run_affine at 1, times.
  cbn [inputs weight bias]. rewrite Rplus_0_r. apply Sum_zero. intros l Hl.
  unfold eye at 1. index_cases. ring.
Qed.

(** A slot holds its entry in the entry's own token, and 0 in every other. *)
Lemma slot_of_entry d n X Y s j : in_cube d n X -> (s < d * n)%nat -> (j < n)%nat ->
  (forall i, (i < d + n)%nat -> Y i j = above_codes d X i j) ->
  run_block (spread d n) Y s j = eye (s mod n)%nat j * X (s / n)%nat j.
Proof.
  intros HX Hs Hj HY. destruct (slot_in_range d n s Hs) as [Hrow Hcolumn].
  rewrite run_block_eval, eval_spread_slot by easy. unfold column. rewrite !HY by lia.
  specialize (HX _ j Hrow Hj). unfold above_codes, eye. index_cases; name_hinges; lra.
Qed.

(** * Their sums *)

Lemma run_sum_slots m n Y s j : (1 <= n)%nat -> (s < m)%nat ->
  run_attention n (sum_slots m n) Y (m + s)%nat j = Y (m + s)%nat j + Sum n (Y s).
Proof.
  intros Hn%INR_ge_1 Hs. unfold run_attention. cbn [sum_slots heads rows head_size Sum_over].
  rewrite run_uniform_head, (Sum_single m s); trivial.
  - rewrite (Sum_ext n _ (Y s)) by (intros t _; apply (Sum_eye _ _ (fun l => Y l t)); lia).
    unfold eye. index_cases. field. lra.
  - intros l _ Hl. unfold eye at 1. index_cases. ring.
Qed.

(** After attention, the lower rows of every token hold all of X. *)
Lemma gathered d n X Y s j : in_cube d n X -> (s < d * n)%nat ->
  (forall i k, (i < d + n)%nat -> (k < n)%nat -> Y i k = above_codes d X i k) ->
  run_attention n (sum_slots (d * n) n) (run_block (spread d n) Y) (d * n + s)%nat j =
  row_by_row n X s.
Proof.
  intros HX Hs HY. destruct (slot_in_range d n s Hs).
  rewrite run_sum_slots, run_block_eval, eval_spread_below, Rplus_0_l by lia.
  rewrite (Sum_ext _ _ (fun k => eye (s mod n)%nat k * X (s / n)%nat k)).
  - now rewrite Sum_eye.
  - intros k Hk. apply slot_of_entry; auto.
Qed.

Lemma eval_on_lower_rows m b f x : maps m b f -> eval (on_lower_rows m f) x = eval f (skip m x).
Proof.
  intros Hf. unfold on_lower_rows. rewrite eval_prepend. apply (eval_ext m b); [easy|].
  intros s Hs. apply run_select. lia.
Qed.

(** * Sizes and weights *)

Lemma on_lower_rows_maps m b f : maps m b f -> maps (m + m) b (on_lower_rows m f).
Proof. apply (prepend_maps (select _ _ _)). Qed.

Lemma spread_le d n c : 1 <= c -> block_le (spread d n) c.
Proof.
  intros Hc. apply block_le_layer. rewrite block_le_linear.
  repeat split; intros s; cbn [inputs outputs weight bias]; unfold eye, zeros.
  1: intros l [? ?]%slot_in_range.
  all: intros; apply Rabs_le; index_cases; lra.
Qed.

Lemma sum_slots_le m n : (1 <= n)%nat -> attention_le (sum_slots m n) (INR n).
Proof.
  intros Hn%INR_ge_1. apply attention_le_heads, Forall_cons, Forall_nil.
  repeat split; intros i j _ _; apply Rabs_le; cbn [W_O W_V W_K W_Q].
  all: unfold eye, zero_matrix; index_cases; lra.
Qed.

(** Only zero columns are put in front of the first matrix of f. *)
Lemma on_lower_rows_le m b f c :
  0 <= c -> maps m b f -> block_le f c -> block_le (on_lower_rows m f) c.
Proof.
  intros Hc Em%maps_inputs Hf. apply prepend_le; [|easy]. apply block_le_first in Hf as [HW Hb].
  split; cbn [merge select inputs outputs weight bias].
  - intros i j Hi Hj. unfold product. rewrite Em in *. destruct (Nat.lt_ge_cases j m).
    + rewrite Sum_zero, Rabs_R0; [easy|]. intros. unfold eye. index_cases. ring.
    + rewrite (Sum_single m (j - m)); intros; unfold eye; index_cases; try lia; [|ring].
      rewrite Rmult_1_r. apply HW; lia.
  - intros i Hi. unfold run_affine, times. rewrite Sum_zero, Rplus_0_l; auto using Rmult_0_r.
Qed.
