(** The normal form of an expression has the same value, at any two tokens: [normal_value]. *)

From Coq Require Import QArith Reals List Lra Lia Bool.
From Lemmaformer Require Import Model Written Fractions Softmeans Expressions Algebra.
Import ListNotations.
Open Scope R_scope.

(** * Whole powers, where 1 / 0 is 0 *)

Lemma zero_powerRZ k : k <> 0%Z -> powerRZ 0 k = 0.
Proof.
  destruct k as [|p|p]; intros H; [lia|..]; cbn [powerRZ]; rewrite pow_i by lia;
    [reflexivity|apply Rinv_0].
Qed.

Lemma powerRZ_sum x k m : x <> 0 \/ (k + m <> 0)%Z -> powerRZ x (k + m) = powerRZ x k * powerRZ x m.
Proof.
  destruct (Req_dec x 0) as [->|D]; [intros [H|H]; [lra|]|intros _; now apply powerRZ_add].
  rewrite (zero_powerRZ _ H).
  destruct (Z.eq_dec k 0); [rewrite (zero_powerRZ m)|rewrite (zero_powerRZ k)]; try lia; lra.
Qed.

Lemma powerRZ_product x k m : powerRZ x (k * m) = powerRZ (powerRZ x k) m.
Proof.
  assert (P : forall j, powerRZ x (k * Z.of_nat j) = powerRZ x k ^ j).
  { induction j as [|j IH]; [now rewrite Z.mul_0_r|]. cbn [pow]. rewrite <- IH.
    destruct (Z.eq_dec k 0) as [->|D]; [simpl; lra|]. rewrite <- powerRZ_sum by (right; nia).
    f_equal. lia. }
  destruct m as [|p|p]; cbn [powerRZ]; rewrite <- ?P, <- ?powerRZ_neg'; [now rewrite Z.mul_0_r|..];
    f_equal; lia.
Qed.

Lemma powerRZ_one x : powerRZ x 1 = x.
Proof. apply powerRZ_1. Qed.

Lemma sqrt_power x : power x (/ 2) = sqrt x.
Proof. unfold power. destruct Rlt_dec; [now apply Rpower_sqrt|]. rewrite sqrt_neg_0; lra. Qed.

#[export] Hint Rewrite powerRZ_one Q2R_qpower : reals.

Section AtTwoTokens.
  Variables (n : nat) (X : mat) (t k : nat).
  Notation val e := (eval n X e t k).

  Definition sum_value (l : addends) : R :=
    fold_right (fun x s => Q2R (snd x) * val (fst x) + s) 0 l.
  Definition product_value (l : powers) : R :=
    fold_right (fun x p => powerRZ (val (fst x)) (snd x) * p) 1 l.

  Ltac unfolded :=
    cbn [fold_right sum_value product_value fst snd eval zero one number leaf_value apply1 apply2]
      in *;
    fold sum_value product_value in *.

  Lemma terms_value e : sum_value (terms e) = val e.
  Proof.
    unfold sum_value. induction e as [[]| |[] a _ b B| | |]; cbn [terms]; unfolded;
      to_reals; try lra.
    destruct is_zero eqn:E; unfolded; to_reals; lra.
  Qed.

  Lemma sum_of_value l : val (sum_of l) = sum_value l.
  Proof.
    assert (C : val (chained l) = sum_value l).
    { unfold chained, sum_value. induction l as [|x l IH]; unfolded; to_reals; congruence. }
    destruct l as [|[a w] [|]]; try exact C. cbn [sum_of]. destruct is_one eqn:E; [|exact C].
    unfolded. to_reals. rewrite E. lra.
  Qed.

  Lemma insert_term_value a w l : sum_value (insert_term a w l) = Q2R w * val a + sum_value l.
  Proof.
    unfold sum_value. induction l as [|[b u] l IH]; [reflexivity|]. cbn [insert_term].
    destruct identical eqn:E;
      [apply identical_eq in E as ->; destruct is_zero eqn:E|destruct before];
      unfolded; to_reals; try lra. clear IH. nra.
  Qed.

  Lemma combined_value w a b : val (combined w a b) = Q2R w * val a + val b.
  Proof.
    unfold combined. destruct is_zero eqn:E; [to_reals; rewrite E; lra|].
    rewrite sum_of_value, <- (terms_value a). induction (terms a) as [|x l IH]; cbn [fold_right].
    - rewrite terms_value. simpl. lra.
    - rewrite insert_term_value, IH. unfold sum_value. unfolded. to_reals. lra.
  Qed.

  Lemma scaled_value w a : val (scaled w a) = Q2R w * val a.
  Proof. unfold scaled. rewrite combined_value. unfolded. to_reals. lra. Qed.

  Lemma linearly_value f e :
    val (linearly f e) = fold_right (fun x s => Q2R (snd x) * val (f (fst x)) + s) 0 (terms e).
  Proof.
    unfold linearly. induction (terms e) as [|x l IH]; [reflexivity|].
    cbn [fold_right]. now rewrite combined_value, IH.
  Qed.

  Lemma linearly_times f c e : (forall x, val (f x) = c * val x) -> val (linearly f e) = c * val e.
  Proof.
    intros F. rewrite linearly_value, <- (terms_value e). unfold sum_value.
    induction (terms e) as [|x l IH]; unfolded; rewrite ?F, ?IH; lra.
  Qed.

  Lemma factors_value e : product_value (factors e) = val e.
  Proof.
    assert (A : forall e, product_value (if identical e one then [] else [(e, 1%Z)]) = val e).
    { intros a. destruct identical eqn:E; [now apply identical_eq in E as ->|]. unfolded.
      to_reals. lra. }
    induction e as [| |[] a _ b B| | |]; try apply A. cbn [factors].
    unfold product_value in *. unfolded.
    now rewrite B.
  Qed.

  Lemma product_of_value l : val (product_of l) = product_value l.
  Proof.
    assert (C : val (multiplied l) = product_value l).
    { unfold multiplied, product_value. induction l as [|x l IH]; unfolded; to_reals; congruence. }
    destruct l as [|[a m] [|]]; try exact C. cbn [product_of].
    destruct (Z.eqb_spec m 1) as [->|]; [|exact C].
    unfolded. to_reals. lra.
  Qed.

  Lemma factored_value e : Q2R (fst (factored e)) * product_value (snd (factored e)) = val e.
  Proof.
    unfold factored. pose proof (terms_value e) as T. destruct (terms e) as [|[a w] [|x l]].
    - unfolded. to_reals. lra.
    - cbn [fst snd]. rewrite factors_value. unfolded. lra.
    - clear T. destruct is_zero eqn:E; unfolded; rewrite ?scaled_value; to_reals; [lra|now field].
  Qed.

  Lemma raised_value e m : val (raised e m) = powerRZ (val e) m.
  Proof.
    unfold raised. destruct (Z.eqb_spec m 0) as [->|_]; [reflexivity|].
    rewrite scaled_value, product_of_value, <- (factored_value e), powerRZ_mult. to_reals. f_equal.
    unfold product_value. induction (snd (factored e)) as [|x l IH]; cbn [map]; unfolded.
    - now rewrite powerRZ_R1.
    - now rewrite IH, powerRZ_mult, powerRZ_product.
  Qed.

  Lemma insert_choice_value a e : val (insert_choice a e) = Rmax (val a) (val e).
  Proof.
    assert (A : forall e, val (if identical a e then e else if before a e then Bin Max a e
      else Bin Max e a)
                          = Rmax (val a) (val e)).
    { intros b. destruct identical eqn:E; [apply identical_eq in E as ->|destruct before];
        unfolded; by_cases; lra. }
    induction e as [| |[] b _ c C| | |]; try apply A. clear A. cbn [insert_choice].
    destruct identical eqn:E; [apply identical_eq in E as ->|destruct before];
      unfolded; rewrite ?C; clear; generalize (val b) (val c); intros; by_cases; lra.
  Qed.

  Lemma larger_value a b : val (larger a b) = Rmax (val a) (val b).
  Proof.
    induction a as [| |[] x _ y Y| | |]; try apply insert_choice_value.
    cbn [larger]. rewrite insert_choice_value, Y. apply Rmax_assoc.
  Qed.

  Lemma negated_value a : val (negated a) = - val a.
  Proof. unfold negated. rewrite scaled_value. to_reals. lra. Qed.

  Lemma running_parts e : val e = val (running_part true e) + val (running_part false e).
  Proof.
    unfold running_part. rewrite !sum_of_value, <- terms_value. unfold sum_value.
    induction (terms e) as [|x l IH]; cbn [filter]; [|destruct reads_running; cbn [eqb]];
      unfolded; lra.
  Qed.

  Lemma running_factors e : val e = val (running_factor false e) * val (running_factor true e).
  Proof.
    unfold running_factor. rewrite !product_of_value, <- factors_value. unfold product_value.
    induction (factors e) as [|x l IH]; cbn [filter]; [|destruct reads_running; cbn [eqb]];
      unfolded; rewrite ?IH; lra.
  Qed.

  Variables (nonzero : list expr) (expand : bool).
  Hypothesis Nonzero : forall a, In a nonzero -> val a <> 0.

  Lemma insert_factor_value a m l :
    product_value (insert_factor nonzero a m l) = powerRZ (val a) m * product_value l.
  Proof.
    unfold product_value. induction l as [|[b j] l IH]; [reflexivity|]. cbn [insert_factor].
    destruct identical eqn:E;
      [apply identical_eq in E as ->|destruct before; unfolded; rewrite ?IH; lra].
    destruct (Z.eqb_spec (m + j) 0) as [Z|Z]; [destruct existsb eqn:E; [|reflexivity]|]; unfolded.
    - apply existsb_exists in E as (c & C & ->%identical_eq).
      rewrite <- Rmult_assoc, <- powerRZ_sum, Z by auto. simpl. lra.
    - rewrite powerRZ_sum by auto. lra.
  Qed.

  Lemma collected_value a b : val (collected nonzero a b) = val a * val b.
  Proof.
    unfold collected. rewrite scaled_value, product_of_value, <- (factored_value a),
      <- (factored_value b).
    to_reals. induction (snd (factored a)) as [|x l IH]; cbn [fold_right]; [simpl; lra|].
    rewrite insert_factor_value.
    change (product_value (x :: l)) with (powerRZ (val (fst x)) (snd x) * product_value l).
    apply (f_equal (Rmult (powerRZ (val (fst x)) (snd x)))) in IH. lra.
  Qed.

  Lemma multiply_value a b : val (multiply nonzero expand a b) = val a * val b.
  Proof.
    unfold multiply. destruct expand; [|apply collected_value]. rewrite Rmult_comm.
    apply linearly_times. intros x. rewrite Rmult_comm. apply linearly_times, collected_value.
  Qed.

  Lemma whole_power_value a m : val (whole_power nonzero expand a m) = powerRZ (val a) m.
  Proof.
    unfold whole_power. destruct andb eqn:E; [|apply raised_value].
    apply andb_prop in E as [_ E%Z.leb_le]. rewrite <- (Z2Nat.id m E) at 2. rewrite <- pow_powerRZ.
    induction (Z.to_nat m) as [|j IH]; [reflexivity|]. simpl. now rewrite multiply_value, IH.
  Qed.

  Lemma split_exp_value l : val (split_exp nonzero expand l) = exp (sum_value l).
  Proof.
    unfold split_exp, sum_value. induction l as [|x l IH]; cbn [fold_right]; [now rewrite exp_0|].
    rewrite multiply_value, IH, exp_plus. evaluate. now rewrite scaled_value.
  Qed.

  Lemma split_wave_value l : val (fst (split_wave nonzero expand l)) = cos (sum_value l) /\
                             val (snd (split_wave nonzero expand l)) = sin (sum_value l).
  Proof.
    unfold sum_value. induction l as [|[a w] l [C S]]; cbn [fold_right split_wave fst snd].
    - now rewrite cos_0, sin_0.
    - rewrite !combined_value, !multiply_value, C, S, cos_plus, sin_plus. evaluate.
      rewrite scaled_value. to_reals. lra.
  Qed.

  Lemma normal1_value f a : val (normal1 nonzero expand f a) = apply1 f (val a).
  Proof.
    pose proof (split_exp_value (terms a)) as E. destruct (split_wave_value (terms a)) as [C S].
    rewrite terms_value in E, C, S.
    destruct f; cbn [normal1 apply1];
      rewrite ?whole_power_value, ?larger_value, ?negated_value, <- ?pow_powerRZ;
      try reflexivity; try (now destruct expand).
    - clear. by_cases; lra.
    - evaluate. rewrite scaled_value, <- sqrt_power. f_equal. unfold Q2R. simpl.
      unfold literal. simpl. lra.
  Qed.

  Lemma normal2_value f a b : val (normal2 nonzero expand f a b) = apply2 f (val a) (val b).
  Proof.
    destruct f; cbn [normal2 apply2];
      rewrite ?normal1_value, ?negated_value, ?larger_value, ?negated_value, ?combined_value,
        ?multiply_value,
        ?whole_power_value, ?raised_value; to_reals; try reflexivity; try lra.
    - simpl. now rewrite Rmult_1_r.
    - by_cases; lra.
  Qed.
End AtTwoTokens.

Section AtAllTokens.
  Variables (n : nat) (X : mat) (nonzero : list expr) (expand : bool).
  Hypothesis Nonzero : forall t k, (t < n)%nat -> (k < n)%nat ->
    forall a, In a nonzero -> eval n X a t k <> 0.

  Lemma fixed_part e t k k' :
    eval n X (running_part false e) t k = eval n X (running_part false e) t k'.
  Proof.
    unfold running_part. rewrite !sum_of_value. unfold sum_value.
    induction (terms e) as [|x l IH]; [reflexivity|]. cbn [filter].
    destruct reads_running eqn:E; cbn [eqb fold_right];
      now rewrite IH, ?(any_running n X _ t k k' E).
  Qed.

  Lemma fixed_factor e t k k' :
    eval n X (running_factor false e) t k = eval n X (running_factor false e) t k'.
  Proof.
    unfold running_factor. rewrite !product_of_value. unfold product_value.
    induction (factors e) as [|x l IH]; [reflexivity|]. cbn [filter].
    destruct reads_running eqn:E; cbn [eqb fold_right];
      now rewrite IH, ?(any_running n X _ t k k' E).
  Qed.

  Lemma greatest_value e t k :
    (0 < n)%nat -> eval n X (greatest e) t k = token_max n (eval n X e t).
  Proof.
    intros N. unfold greatest. destruct reads_running eqn:E.
    - rewrite combined_value. evaluate. to_reals. rewrite Rmult_1_l, Rplus_comm. symmetry.
      apply (token_max_shift _ _ _ _ N). intros l _. rewrite (fixed_part e t k l).
      apply running_parts.
    - destruct (token_max_attained n (eval n X e t) N) as (l & _ & ->). now apply any_running.
  Qed.

  Lemma averaged_value s a t k : (t < n)%nat -> (k < n)%nat ->
    eval n X (averaged nonzero s a) t k = softmean n (eval n X s t) (eval n X a t).
  Proof.
    intros T K. assert (N : (0 < n)%nat) by lia. unfold averaged. rewrite linearly_value.
    rewrite (softmean_ext n _ (eval n X s t) (eval n X a t) (fun l => sum_value n X t l (terms a)))
      by (intros; now rewrite ?terms_value).
    unfold sum_value. induction (terms a) as [|[x w] l IH]; cbn [fold_right fst snd].
    { now rewrite softmean_constant. }
    rewrite softmean_linear, IH. do 2 f_equal. clear IH. destruct reads_running eqn:E.
    - rewrite collected_value by auto. evaluate.
      rewrite <- (softmean_shift n N _ (eval n X (running_part false s) t k)).
      rewrite <- (Rplus_0_r (_ * _)). erewrite <- (softmean_constant n N _ 0), <- softmean_linear.
      apply softmean_ext; intros j _.
      + now rewrite (fixed_part s t k j), <- running_parts.
      + now rewrite (fixed_factor x t k j), <- running_factors, Rplus_0_r.
    - rewrite <- (softmean_constant n N (eval n X s t) (eval n X x t k)) at 1.
      apply softmean_ext; intros j _; [reflexivity|now apply any_running].
  Qed.

  Lemma normal_reduction_value r a t k : (t < n)%nat -> (k < n)%nat ->
    eval n X (normal_reduction nonzero n r a) t k = reduce r n (eval n X a t).
  Proof.
    intros T K. assert (N : (0 < n)%nat) by lia.
    assert (M : eval n X (averaged nonzero zero a) t k = token_mean n (eval n X a t)).
    { rewrite averaged_value by assumption. apply softmean_uniform. }
    destruct r; cbn [normal_reduction reduce];
      rewrite ?negated_value, ?scaled_value, ?greatest_value by exact N;
      trivial.
    - rewrite M, Q2R_whole, <- INR_IZR_INZ. unfold token_mean. field. apply not_0_INR. lia.
    - unfold token_min. f_equal. apply (token_max_ext _ _ _ N). intros. apply negated_value.
  Qed.

  Lemma at_running_value moved e t k : (0 < n)%nat ->
    eval n X (at_running moved e) t k = eval n X e (if moved then k else t) k.
  Proof.
    intros N. unfold at_running. destruct moved; [|reflexivity].
    destruct reads_own eqn:E; [reflexivity|now apply any_own].
  Qed.

  Theorem normal_value e : forall moved t k, (t < n)%nat -> (k < n)%nat ->
    eval n X (normal nonzero expand n moved e) t k = eval n X e (if moved then k else t) k.
  Proof.
    induction e as [l|f a A|f a A b B|a A|r a A|s S a A]; intros moved t k T K;
      assert (N : (0 < n)%nat) by lia; assert (M : ((if moved then k else t) < n)%nat)
        by (now destruct moved);
      cbn [normal].
    - now rewrite sum_of_value, terms_value, at_running_value.
    - destruct andb; [now apply at_running_value|]. now rewrite normal1_value, A by auto.
    - now rewrite normal2_value, A, B by auto.
    - now rewrite A.
    - rewrite at_running_value, normal_reduction_value by assumption.
      apply reduce_ext; [exact N|]. intros l L. now rewrite A.
    - rewrite at_running_value, averaged_value by assumption.
      apply softmean_ext; intros l L; now rewrite ?S, ?A.
  Qed.
End AtAllTokens.
