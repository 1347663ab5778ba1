(** The witness has the printed sizes: only its last block depends on eps and on f. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Theorems RealFacts Orders Blocks SizeFacts LastBlock Witness.
Import ListNotations.
Open Scope R_scope.

Section Sizes.
  Variables (d n k : nat) (c0 : R).
  Hypothesis Hc0 : 0 < c0.
  Let D := (d * n)%nat.
  Let embedding := weights_EB (witness d n 0 (wires d n)).
  Let early := flat_map block_weights (slot_block d n :: repeat (wires d n) k).
  Let attending := attention_weights (gather d n).

  (** The constant c has room for the fixed layers, beside the constant c0 of the last block. *)
  Definition has_room (c : R) : Prop :=
    c0 + INR (S D) + bulk embedding + bulk early + bulk attending <= c.

  Lemma large_has_room : for_large has_room.
  Proof. apply large_above. Qed.

  Variable c : R.
  Hypothesis Room : has_room c.

  Let shares : 0 <= bulk embedding /\ 0 <= bulk early /\ 0 <= bulk attending /\ 1 <= INR (S D).
  Proof.
    pose proof (bulk_spec embedding). pose proof (bulk_spec early).
    pose proof (bulk_spec attending).
    pose proof (INR_ge_1 (S D) ltac:(lia)). lra.
  Qed.

  Lemma room_above : c0 + 1 <= c.
  Proof. red in Room. lra. Qed.

  Lemma witness_fixed_weights B : let T := witness d n k B in
    bounded_by (weights_EB T) c /\ bounded_by (weights_SA T) c /\
    count (weights_EB T) + count (weights_SA T) <= c.
  Proof.
    cbv zeta. rewrite witness_weights_SA. change (weights_EB _) with embedding. fold attending.
    destruct (bulk_spec embedding) as [? E], (bulk_spec attending) as [? A].
    repeat split; [apply (bounded_by_weaken _ _ _ E) | apply (bounded_by_weaken _ _ _ A) |].
    all: red in Room; lra.
  Qed.

  Variables (gamma eps : R) (B : block).
  Hypotheses (Hgamma : 0 < gamma) (Heps : 0 < eps < 1) (Costs : block_costs D gamma c0 eps B).
  Let T := witness d n k B.

  Let logarithm : 1 <= 1 + ln (1 / eps).
  Proof. pose proof (inverse_above_1 eps Heps). pose proof (ln_nonneg (1 / eps)). lra. Qed.

  Let powers a : 0 <= a -> 1 <= power (1 / eps) (a / gamma).
  Proof.
    intros Ha. pose proof (inverse_above_1 eps Heps). pose proof (Rinv_0_lt_compat _ Hgamma).
    apply power_ge_1; [lra | unfold Rdiv; nra].
  Qed.

  (** A fixed part and a part of the order of the scale are together of that order. *)
  Let absorb fixed scale : 1 <= scale -> 0 <= fixed <= c - c0 -> fixed + c0 * scale <= c * scale.
  Proof. nra. Qed.

  Lemma witness_count : count (weights_FF T) <= c * power (1 / eps) (INR D / gamma).
  Proof.
    unfold T. rewrite witness_weights_FF, count_app. fold early.
    destruct Costs as (_ & _ & Count & _), (bulk_spec early) as [? _].
    eapply Rle_trans; [|apply (absorb (count early))]; auto using pos_INR; [lra|].
    red in Room. lra.
  Qed.

  Lemma witness_steepness : bounded_by (weights_FF T) (c * power (1 / eps) (1 / gamma)).
  Proof.
    unfold T. rewrite witness_weights_FF. fold early. pose proof (powers 1 Rle_0_1) as Scale.
    assert (Sum : bulk early + c0 * power (1 / eps) (1 / gamma) <= c * power (1 / eps) (1 / gamma))
      by (apply absorb; red in Room; lra).
    apply bounded_by_app. split; eapply bounded_by_weaken.
    - apply bulk_spec.
    - nra.
    - apply Costs.
    - lra.
  Qed.

  Lemma witness_block_sizes between : pairs_le (block_sizes T)
    ([(4, c * power (1 / eps) (1 / gamma))] ++ repeat (3, INR between) k
     ++ [(c * (1 + ln (1 / eps)), c * power (1 / eps) (INR D / gamma))]).
  Proof.
    unfold block_sizes, T. rewrite witness_blocks. cbn [map app]. rewrite map_app, map_repeat.
    destruct Costs as (Deep & Wide & _). pose proof room_above.
    pose proof (powers 1 Rle_0_1). pose proof (powers _ (pos_INR D)).
    constructor; [|apply Forall2_app; [apply Forall2_repeat | constructor; [|constructor]]].
    - split; [simpl; lra|]. change (INR (S D) <= c * power (1 / eps) (1 / gamma)).
      assert (INR (S D) <= c) by (red in Room; lra). nra.
    - split; [simpl; lra | apply le_INR, Nat.le_0_l].
    - cbn [fst snd]. split; nra.
  Qed.

  Lemma witness_dimensions : maps (S (2 * D)) d B ->
    dimension_vector T = ([d; d + n + 1] ++ repeat (S (2 * D)) (S k) ++ [d])%nat.
  Proof.
    intros [_ Outputs]. unfold dimension_vector, T. rewrite witness_blocks. cbn [map].
    rewrite map_app, map_repeat. cbn [map]. now rewrite Outputs.
  Qed.

  Theorem witness_printed_sizes s copies extra exponent : (1 <= d)%nat -> n = S k ->
    (1 <= copies)%nat -> 1 / gamma <= exponent -> maps (S (2 * D)) d B ->
    printed_sizes d n s gamma c eps copies extra exponent T.
  Proof.
    intros Hd Hn Hcopies Hexponent HB. unfold printed_sizes. fold D. set (N := (copies * _)%nat).
    assert (HN : (1 <= N)%nat) by (pose proof (choose_pos (s + D - 1) (D - 1)); unfold N; nia).
    replace (n - 1)%nat with k by lia. pose proof room_above.
    destruct (witness_fixed_weights B) as (Embedding & Attending & Counts). fold T in Counts.
    pose proof (pos_INR (length (weights_EB T))). pose proof (pos_INR (length (weights_SA T))).
    repeat split; auto using witness_count; try (unfold count in *; lra).
    - apply witness_block_sizes.
    - unfold attention_sizes, T. rewrite witness_attentions. cbn [map]. rewrite map_repeat.
      constructor; [split; apply le_INR; simpl; fold D; nia|].
      apply Forall2_repeat. split; [apply le_INR, Nat.le_0_l | simpl; lra].
    - rewrite witness_dimensions, <- Hn by easy. do 2 (constructor; [lia|]).
      apply Forall2_app; [apply Forall2_repeat; nia | repeat constructor].
    - apply (bounded_by_weaken _ _ _ witness_steepness), Rmult_le_compat_l; [lra|].
      apply power_le_exponent; [left; now apply inverse_above_1 | easy].
    - apply (bounded_by_weaken _ _ _ Attending). nra.
  Qed.
End Sizes.

(** The printed sizes can be met, with a uniform error, for every exponent from 1/gamma on. *)
Theorem uniform_approximation d n s lambda M copies extra exponent :
  (1 <= d)%nat -> (1 <= n)%nat -> 0 < lambda -> 0 <= M ->
  (1 <= copies)%nat -> 1 / (INR s + lambda) <= exponent ->
  exists c, 0 < c /\ forall eps f, 0 < eps < 1 -> holder_ball d n s lambda M f ->
  exists T, well_formed d n T /\ uniform_error_le d n T f eps /\
    printed_sizes d n s (INR s + lambda) c eps copies extra exponent T.
Proof.
  intros Hd Hn Hlambda HM Hcopies Hexponent. pose proof (pos_INR s).
  destruct (last_block_exists d n s lambda M) as (c0 & Hc0 & Last); trivial.
  apply large_exists, (large_using (large_has_room d n (n - 1) c0)), large_take.
  intros c _ Room eps f Heps Hf. destruct (Last eps f Heps Hf) as (B & Finishes & Costs).
  exists (witness d n (n - 1) B). split; [apply witness_well_formed, Finishes|]. split.
  - intros X HX p q. now apply witness_error.
  - apply (witness_printed_sizes _ _ _ c0); trivial; [lra | lia | apply Finishes].
Qed.
