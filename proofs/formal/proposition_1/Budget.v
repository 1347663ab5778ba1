(** The grid and the accuracy that Proposition 1 takes for an error eps. With them, every bound on
    the network is a constant times a power of 1/eps, or its logarithm. *)

From Coq Require Import Reals Lra Lia Psatz.
From Lemmaformer Require Import Model RealFacts Orders Resolution SizeFacts Locator Assembly.
Open Scope R_scope.
Set Bullet Behavior "Strict Subproofs".

Section Family.
  Variables (d n s : nat) (lambda M c1 c2 : R).
  Hypotheses (Hd : (1 <= d)%nat) (Hn : (1 <= n)%nat) (Hlambda : 0 < lambda <= 1) (HM : 0 <= M).
  (** The constants of the lookup and of the last block. *)
  Hypotheses (Hc1 : 1 <= c1) (Hc2 : 1 <= c2).
  Let D := (d * n)%nat.
  Let gamma := INR s + lambda.
  Let Hgamma : 0 < gamma. Proof. pose proof (pos_INR s). unfold gamma. lra. Qed.

  (** Half of eps is for Taylor's remainder, and half for the monomials and the products. *)
  Let A := 1 + 2 * (M * power (INR D) gamma).
  Let HA : 1 <= A. Proof. pose proof (power_nonneg (INR D) gamma). unfold A. nra. Qed.
  Definition cells_for (eps : R) : nat := resolution A gamma eps.
  Definition accuracy_for (eps : R) : R := eps / (2 * c2).

  Lemma cells_for_large eps : 0 < eps < 1 ->
    (2 <= cells_for eps)%nat /\ power (1 / eps) (1 / gamma) <= INR (cells_for eps).
  Proof. intros Heps. split; [now apply resolution_ge_2 | now apply resolution_large]. Qed.

  Lemma accuracy_range eps : 0 < eps < 1 -> 0 < accuracy_for eps <= 1.
  Proof. intros H. pose proof (inverse_in_unit (2 * c2) ltac:(lra)). unfold accuracy_for. nra. Qed.

  Lemma shares_add_up eps : 0 < eps < 1 ->
    c2 * accuracy_for eps + M * power (INR D * / INR (cells_for eps)) gamma <= eps.
  Proof.
    intros Heps. pose proof (resolution_suffices A gamma eps HA Hgamma Heps) as Grid.
    fold (cells_for eps) in Grid. pose proof (power_nonneg (/ INR (cells_for eps)) gamma).
    rewrite power_mult;
      [| apply lt_0_INR; unfold D; nia | apply Rinv_0_lt_compat, lt_0_INR, Nat.lt_0_succ].
    replace (c2 * _) with (eps / 2) by (unfold accuracy_for; field; lra). unfold A in Grid. lra.
  Qed.

  Let error := { eps | 0 < eps < 1 }.
  Let value : error -> R := @proj1_sig _ _.
  Let range : forall e, 0 < value e < 1 := @proj2_sig _ _.
  Let K e := INR (cells_for (value e)).
  Let order (k : nat) := power_scale value (INR k / gamma).
  Let log := log_scale value.
  Let log_eta e := 1 + ln (1 / accuracy_for (value e)).

  Let order_scale k : scale (order k).
  Proof. apply (power_is_scale value range), Rle_mult_inv_pos; auto using pos_INR. Qed.
  Let log_large : scale log := log_is_scale value range.

  Lemma O_cells k : big_O (fun e => K e ^ k) (order k).
  Proof.
    unfold order. replace (INR k / gamma) with (INR k * (1 / gamma)) by (field; lra).
    apply (O_power_pow value range); [intros; apply pos_INR | now apply (O_resolution value range)].
  Qed.

  Lemma O_log_cells : big_O (fun e => 1 + ln (K e)) log.
  Proof.
    destruct (O_resolution value range A gamma HA Hgamma) as (a & Ha & Bound).
    assert (0 < 1 / gamma) by (apply Rdiv_lt_0_compat; lra).
    apply (O_le _ (fun e => 1 + ln a + 1 / gamma * log e));
      [auto using O_plus, O_const, O_scale, O_refl with real|].
    intros e. pose proof (inverse_above_1 _ (range e)). specialize (Bound e).
    apply ln_monotone in Bound; [|apply lt_0_INR, Nat.lt_0_succ]. unfold power_scale in Bound.
    rewrite ln_mult, ln_of_power in Bound by (try apply power_pos; lra).
    unfold log, log_scale, K, cells_for. lra.
  Qed.

  Lemma O_log_accuracy : big_O log_eta log.
  Proof.
    apply (O_le _ (fun e => ln (2 * c2) + log e)); [auto using O_plus, O_const, O_refl|].
    intros e. pose proof (range e) as He. pose proof (inverse_above_1 _ He).
    unfold log_eta, log, log_scale, accuracy_for.
    replace (1 / (value e / (2 * c2))) with (2 * c2 * (1 / value e)) by (field; lra).
    rewrite ln_mult; lra.
  Qed.

  (** The parameters of the last block, for K cells an axis and the accuracy eta. *)
  Definition last_count (K eta : R) : R := c2 * (INR n * K ^ D + (1 + ln (1 / eta))).

  Lemma O_last_count : big_O (fun e => last_count (K e) (accuracy_for (value e))) (order D).
  Proof.
    apply O_scale, O_plus; [easy | lra | apply O_scale; auto using pos_INR, O_cells|].
    apply (O_trans _ _ _ O_log_accuracy), (O_log_power value range), Rdiv_lt_0_compat; [|easy].
    apply lt_0_INR. unfold D. nia.
  Qed.

  (** What c must exceed, for the error eps. *)
  Definition large_enough (c eps : R) : Prop :=
    let K := INR (cells_for eps) in let eta := accuracy_for eps in let w := locator_width d n in
    let order (k : nat) := c * power (1 / eps) (INR k / gamma) in
    let log := c * (1 + ln (1 / eps)) in
    INR w * K ^ 1 <= order 1%nat /\
    INR (12 * (w * w)) * K ^ D + INR (between_count d n) + last_count K eta <= order D /\
    (locator_gain d n + c2) * (c1 * K ^ (6 * D + 2)) <= order (6 * D + 2)%nat /\
    c2 * (c1 * K ^ (7 * D + 2)) <= order (7 * D + 2)%nat /\
    c2 * (1 + ln (1 / eta)) <= log /\
    c1 * (1 + ln K) + INR n <= log /\
    bulk (embedding_weights d n) + INR (attention_count d n) <= c.

  Lemma constant_exists : exists c, 0 < c /\ forall eps, 0 < eps < 1 -> large_enough c eps.
  Proof.
    apply large_exists. enough (Large : for_large (fun c => forall e, large_enough c (value e))).
    { apply (large_using Large), large_take. intros c _ Each eps Heps.
      exact (Each (exist _ eps Heps)). }
    pose proof (locator_gain_large d n). pose proof O_cells. pose proof O_last_count.
    pose proof O_log_cells. pose proof O_log_accuracy.
    (* Each of the seven bounds is a sum of terms of known orders. *)
    repeat apply large_both.
    - apply (O_eventually _ (order 1%nat)); orders.
    - apply (O_eventually _ (order D)); orders.
    - apply (O_eventually _ (order (6 * D + 2)%nat)); orders.
    - apply (O_eventually _ (order (7 * D + 2)%nat)); orders.
    - apply (O_eventually _ log); orders.
    - apply (O_eventually _ log); orders.
    - eapply large_using; [apply large_above | apply large_take; intros c _ Fixed _; exact Fixed].
  Qed.
End Family.
