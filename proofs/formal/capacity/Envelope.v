(** A closed bound on the chained constant.

    One number Gamma dominates every coefficient of Lemmas 28 to 30. After j layers, r is at
    most Gamma^(j + 1) and Delta at most Gamma^((j + 2)^2). *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model MatrixPairs Architectures Chaining Lemma28 Lemma29 Lemma30.
From Lemmaformer Require Export Lemma04.
Import ListNotations.
Open Scope R_scope.

Lemma from_one_le k x : 1 <= x -> INR k <= x -> from_one k <= x.
Proof. intros. now apply Rmax_lub. Qed.

Lemma root_le k x : from_one k <= x -> root k <= x.
Proof. rewrite root_square. pose proof (root_ge_1 k). nra. Qed.

Lemma pow_le_both x y j k : 1 <= x <= y -> (j <= k)%nat -> x ^ j <= y ^ k.
Proof. intros. apply Rle_trans with (y ^ j); [apply pow_incr | apply Rle_pow]; lra || lia. Qed.

Section Envelope.
  Variables (n L : nat) (d W H S B_EB B_FF B_SA : R).
  Hypotheses (HL : 1 <= INR L) (Hd : 1 <= d) (HW : 1 <= W) (HH : 1 <= H) (HS : 1 <= S).
  Hypotheses (HEB : 1 <= B_EB) (HFF : 1 <= B_FF) (HSA : 1 <= B_SA).

  Let Gamma := envelope_base n L d W H S B_EB B_FF B_SA.
  Let nu := from_one n.
  Let deep := W ^ (2 * L) * B_FF ^ (2 * L).

  Lemma base_large : 2 <= Gamma.
  Proof.
    unfold Gamma, envelope_base. fold nu deep.
    cofactor (3 * d ^ 3 * nu * INR L ^ 2 * H * S ^ 2 * B_EB * B_SA ^ 4 * deep).
  Qed.

  (** The state after j layers. *)
  Definition enveloped (j : nat) (state : R * R) : Prop :=
    1 <= fst state <= Gamma ^ (j + 1) /\ 0 <= snd state <= Gamma ^ ((j + 2) * (j + 2)).

  Lemma one_layer j r Delta growth by_input by_weights : enveloped j (r, Delta) ->
    1 <= growth <= Gamma * r -> 0 <= by_input <= Gamma * r ^ 2 ->
    0 <= by_weights <= Gamma * r ^ 3 ->
    enveloped (j + 1) (growth, by_input * Delta + by_weights).
  Proof.
    intros [Hr HDelta] Growth Input Weights. cbn [fst snd] in Hr, HDelta. pose proof base_large.
    assert (Power : forall k, Gamma * r ^ k <= Gamma ^ (1 + (j + 1) * k)).
    { intros k. rewrite pow_add, pow_1, pow_mult. apply Rmult_le_compat_l, pow_incr; lra. }
    set (e := (1 + (j + 1) * 2 + (j + 2) * (j + 2))%nat).
    assert (by_input * Delta <= Gamma ^ e).
    { unfold e. rewrite pow_add. specialize (Power 2%nat). apply Rmult_le_compat; lra. }
    assert (by_weights <= Gamma ^ e).
    { apply Rle_trans with (Gamma ^ (1 + (j + 1) * 3)); [specialize (Power 3%nat); lra |].
      apply Rle_pow; [lra | unfold e; nia]. }
    repeat split; cbn [fst snd]; [lra | rewrite (pow_add _ (j + 1)), pow_1; nra | nra |].
    apply Rle_trans with (Gamma ^ (1 + e)); [| apply Rle_pow; [lra | unfold e; nia]].
    rewrite pow_add, pow_1. nra.
  Qed.

  (** Compares two products of the same form, factor by factor. *)
  Ltac factorwise :=
    repeat first [ apply Rle_refl | assumption | apply root_le; assumption
                 | apply pow_le_both; [split; [at_least_one |] | lia]
                 | apply Rmult_le_compat; [nonnegative | nonnegative | |] ].

  Lemma block_enveloped j a F state : INR a <= d -> INR (outputs (final F)) <= d ->
    INR (depth F) <= INR L -> INR (width F) <= W ->
    enveloped j state -> enveloped (j + 1) (after_block n a B_FF F state).
  Proof.
    destruct state as [r Delta]. intros Ha%from_one_le Hb%from_one_le Depth Width%from_one_le State;
      trivial.
    pose proof (INR_le _ _ Depth) as Depth'. assert (1 <= depth F)%nat by (unfold depth; lia).
    assert (1 <= INR (depth F)) by apply successor_ge_1.
    assert (Hr : 1 <= r) by apply State. assert (root n <= nu) by apply root_le, Rle_refl.
    (* Three coefficients must be below Gamma. Bound each factor by factor, and name what Gamma has
       to spare. *)
    set (others := H * S ^ 2 * B_EB * B_SA ^ 4).
    apply (one_layer j r); [easy | split ..]; unfold Gamma, envelope_base; fold nu.
    - (* The growth, of Lemma 28. *)
      unfold block_growth. at_least_one.
    - apply Rle_trans with (6 * d * d * nu * INR L * W ^ (2 * L) * B_FF ^ (2 * L) * r).
      + unfold block_growth. factorwise. lra.
      + cofactor (d * INR L * others). unfold others. ring.
    - (* The change with the input, of Lemma 30. *)
      unfold block_by_input. nonnegative.
    - apply Rle_trans with (d * d * W ^ (2 * L) * B_FF ^ (2 * L)).
      + unfold block_by_input. factorwise.
      + cofactor (6 * d * nu * INR L ^ 2 * others * r ^ 2). unfold others. ring.
    - (* The change with the weights, of Lemma 29. *)
      unfold block_by_weights. nonnegative.
    - assert (root (outputs (final F)) ^ 3 <= d * d).
      { replace (_ ^ 3) with (from_one (outputs (final F)) * root (outputs (final F)))
          by (rewrite root_square; ring).
        factorwise. }
      assert (from_one (width F) ^ (2 * depth F - 2) * root (width F) <= W ^ (2 * L)).
      { replace (2 * L)%nat with (2 * L - 1 + 1)%nat by lia. rewrite pow_add, pow_1. factorwise. }
      apply Rle_trans with (6 * d * (d * d) * nu * INR L ^ 2 * W ^ (2 * L) * B_FF ^ (2 * L) * r).
      + unfold block_by_weights. factorwise. lra.
      + cofactor (others * r ^ 2). unfold others. ring.
  Qed.

  Lemma attention_enveloped j A state : INR (rows A) <= d ->
    INR (length (heads A)) <= H -> INR (head_size A) <= S ->
    enveloped j state -> enveloped (j + 1) (after_attention n B_SA A state).
  Proof.
    destruct state as [r Delta].
    intros Rows%from_one_le Heads%from_one_le Size%from_one_le State; trivial.
    assert (Hr : 1 <= r) by apply State. assert (root n <= nu) by apply root_le, Rle_refl.
    assert (Common : forall k, 6 * d ^ 2 * nu * H * S ^ 2 * B_SA ^ 4 * r ^ k <= Gamma * r ^ k).
    { intros k. unfold Gamma, envelope_base. fold nu deep. cofactor (d * INR L ^ 2 * B_EB * deep). }
    apply (one_layer j r); [easy | split ..].
    - unfold attention_growth. at_least_one.
    - apply Rle_trans with (2 * d * nu * H * S * B_SA ^ 2 * r);
        [unfold attention_growth; factorwise |].
      apply Rle_trans with (Gamma * r ^ 1); [| lra]. eapply Rle_trans; [| apply Common].
      cofactor (3 * d * S * B_SA ^ 2).
    - unfold attention_by_input. nonnegative.
    - eapply Rle_trans; [| apply Common]. unfold attention_by_input. factorwise.
    - unfold attention_by_weights. nonnegative.
    - eapply Rle_trans; [| apply Common]. unfold attention_by_weights. factorwise. lra.
  Qed.

  Lemma embedding_enveloped T : tokens T = n -> INR (d_in T) <= d -> INR (d_0 T) <= d ->
    enveloped 1 (after_embedding B_EB T).
  Proof.
    unfold after_embedding. intros -> Ha%from_one_le Hb%from_one_le; trivial.
    set (r := root (d_in T) * root n). assert (Hr : 1 <= r) by (unfold r; at_least_one).
    assert (root n <= nu) by apply root_le, Rle_refl. pose proof base_large.
    set (others := INR L ^ 2 * H * S ^ 2 * B_SA ^ 4 * deep).
    assert (Start : r <= Gamma).
    { apply Rle_trans with (d * nu); [unfold r; factorwise |].
      unfold Gamma, envelope_base. fold nu deep.
      cofactor (6 * d ^ 2 * B_EB * others). unfold others. ring. }
    assert (Growth : embedding_growth n (d_in T) (d_0 T) B_EB r <= Gamma * r).
    { apply Rle_trans with (2 * d * d * nu * B_EB * r); [unfold embedding_growth; factorwise |].
      unfold Gamma, envelope_base. fold nu deep. cofactor (3 * d * others). unfold others. ring. }
    rewrite <- (Rplus_0_l (embedding_by_weights _ _ _ _)), <- (Rmult_0_l 0).
    apply (one_layer 0 r);
      [split; simpl; nra | split; [| easy] | split; [lra | nonnegative] | split].
    - unfold embedding_growth. at_least_one.
    - unfold embedding_by_weights. nonnegative.
    - apply Rle_trans with (Gamma * r); [| cofactor (r ^ 2)]. eapply Rle_trans; [| exact Growth].
      unfold embedding_by_weights, embedding_growth. cofactor B_EB.
  Qed.

  Lemma stages_enveloped b l : forall j a state, stages_fit a l b -> INR a <= d ->
    (forall A F, In (A, F) l -> INR (outputs (final F)) <= d /\
       (INR (depth F) <= INR L /\ INR (width F) <= W) /\
       INR (length (heads A)) <= H /\ INR (head_size A) <= S) ->
    enveloped j state -> enveloped (j + 2 * length l) (fold_left (after_stage n B_FF B_SA) l state).
  Proof.
    induction l as [| [A F] l IH]; intros j a state Fit Ha Sizes State.
    - now rewrite Nat.add_0_r.
    - destruct Fit as (<- & _ & Rest), (Sizes A F (or_introl eq_refl)) as (Out & [] & []).
      replace (j + _)%nat with (j + 1 + 1 + 2 * length l)%nat by (simpl; lia).
      apply (IH _ _ _ Rest Out); [intros; apply Sizes; now right |].
      now apply block_enveloped, attention_enveloped.
  Qed.

  Theorem chained_constant_le a b T : leads a b n T -> sizes_le d (INR L) W H S T ->
    chained_constant B_EB B_FF B_SA T <= Gamma ^ ((2 * length (stages T) + 4) ^ 2).
  Proof.
    intros (Tokens & _ & _ & Fit) (Dimensions & Blocks & Heads).
    unfold chained_constant. rewrite Tokens. set (K := length (stages T)).
    replace ((2 * K + 4) ^ 2)%nat with ((1 + 1 + 2 * K + 2) * (1 + 1 + 2 * K + 2))%nat
      by (simpl; lia).
    apply (stages_enveloped b _ _ _ _ Fit).
    - apply Dimensions. simpl. auto.
    - intros A F Stage. pose proof (in_map fst _ _ Stage). pose proof (in_map snd _ _ Stage).
      split; [| split; [apply Blocks; now right | now apply Heads]].
      apply Dimensions. do 3 right. now apply (in_map (fun B => outputs (final B))).
    - destruct (Blocks _ (or_introl eq_refl)).
      apply block_enveloped, embedding_enveloped; trivial; apply Dimensions; simpl; auto.
  Qed.
End Envelope.
