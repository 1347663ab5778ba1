(** Lemma 2 of the slides for every probability measure: [measure_lemma_2] and
    [measure_gradient_step] in LipschitzMeasures.v.

    The first is a limit of the lemma for lists. The second differentiates under the integral. *)

From Coq Require Import Reals List Lra Lia Psatz FunctionalExtensionality.
From Lemmaformer Require Import Model Lipschitz LipschitzMeasures Sums RealFacts Dot Means Tame.
From Lemmaformer Require Import Integrals Continuity lemma_02_attention.
Open Scope R_scope.

(** A layer that stretches nothing with any list of tokens stretches nothing with any measure. *)
Lemma stretch_in_the_limit m Omega l mu x x' : in_a_ball m Omega -> probability_on m Omega mu ->
  (forall nu, context_on Omega nu ->
     euclid m (run_layer m l nu x) (run_layer m l nu x') <= euclid m x x') ->
  euclid m (measure_layer m l mu x) (measure_layer m l mu x') <= euclid m x x'.
Proof.
  intros ball Hmu lists. set (K := fun z => Omega z \/ z = x \/ z = x').
  assert (wide : in_a_ball m K).
  { destruct ball as [r Hr]. exists (Rabs r + square m x + square m x').
    generalize (square_nonneg m x) (square_nonneg m x') (Rabs_pos r) (Rle_abs r).
    intros ? ? ? ? z [Hz%Hr | [-> | ->]]; lra. }
  destruct (layer_bounds m K l wide) as (L & _ & bounds). apply (in_the_limit (2 * L)). intros e He.
  destruct (near_a_list m Omega Omega mu ball Hmu e (dense_in_itself _ _) He) as (nu & Hnu & close).
  assert (near : forall z, K z -> euclid m (measure_layer m l mu z) (run_layer m l nu z) <= L * e).
  { intros z Hz. rewrite <- layer_on_list. apply bounds; trivial; [| |rewrite euclid_self; lra].
    all: apply (probability_wider m Omega); [now left | auto using list_probability]. }
  generalize (near x (or_intror (or_introl eq_refl))) (near x' (or_intror (or_intror eq_refl))).
  generalize (lists nu Hnu). generalize (measure_layer m l mu) (run_layer m l nu). intros F G.
  generalize (euclid_triangle m (F x) (G x) (F x')) (euclid_triangle m (G x) (G x') (F x')).
  rewrite (euclid_comm m (F x')). lra.
Qed.

Theorem measure_lemma_2_proved : measure_lemma_2.
Proof.
  intros m Omega A eta mu ball allowed Hmu x x'.
  apply (stretch_in_the_limit m Omega (Attend A eta)); trivial.
  intros nu Hnu. now apply (lipschitz_lemma_2_proved m Omega).
Qed.

Lemma exp_near_tangent u : u <= / 2 -> 0 <= exp u - 1 - u <= 2 * u ^ 2.
Proof.
  intros small. pose proof (exp_ineq1_le u). split; [lra|].
  pose proof (exp_ineq1_le (- u)). pose proof (exp_pos u).
  assert (exp u * exp (- u) = 1) by now rewrite <- exp_plus, Rplus_opp_r, exp_0.
  assert (exp u * (1 - u) <= 1) by nra. assert (0 <= u ^ 2 * (1 - 2 * u)) by nra.
  apply (Rmult_le_reg_r (1 - u)); lra.
Qed.

Section Tilting.
  Variables (m : nat) (Omega : vec -> Prop) (mu : measure) (s l : vec -> R).
  Hypothesis Hmu : probability_on m Omega mu.
  Hypotheses (Hs : integrand m Omega s) (Hl : integrand m Omega l).

  Lemma integral_exp_pos : 0 < mu (fun y => exp (s y)).
  Proof.
    pose proof Hs as (L & _ & size & _). apply Rlt_le_trans with (exp (- L)); [apply exp_pos|].
    apply (integral_above m Omega); tame_parts. intros y Hy%size%Rabs_le_iff.
    now apply exp_monotone.
  Qed.

  (** The remainder is of the second order in t, uniformly on Omega. *)
  Lemma tilted_derivative : derivable_pt_lim (fun t => mu (fun y => exp (s y + t * l y))) 0
                                             (mu (fun y => exp (s y) * l y)).
  Proof.
    pose proof Hl as (B & HB & size & _). pose proof integral_exp_pos as HZ.
    set (C := 2 * B ^ 2 * mu (fun y => exp (s y))).
    assert (HC : 0 < C) by (apply Rmult_lt_0_compat; nra).
    intros e He. assert (delta : 0 < Rmin (/ 2 / B) (e / C)).
    { apply Rmin_glb_lt; apply Rdiv_lt_0_compat; lra. }
    exists (mkposreal _ delta). intros t nonzero [first second]%Rmin_Rgt_l. simpl in *.
    assert (remainder : Rabs (mu (fun y => exp (s y + t * l y) - exp (s y) - t * (exp (s y) * l y)))
                        <= mu (fun y => 2 * (Rabs t * B) ^ 2 * exp (s y))).
    { apply (integral_abs m Omega); tame_parts. intros y Hy%size.
      pose proof (Rabs_mult_le t (l y) _ _ (Rle_refl _) Hy) as step%Rabs_le_iff.
      assert (/ 2 / B * B = / 2) by (field; lra).
      destruct (exp_near_tangent (t * l y)); [nra|]. pose proof (exp_pos (s y)).
      assert ((t * l y) ^ 2 <= (Rabs t * B) ^ 2) by (clear - step; nra).
      rewrite exp_plus. apply Rabs_le. clear step first second. split; nra. }
    rewrite !(integral_minus m Omega mu Hmu), (integral_scale m Omega mu Hmu t),
      (integral_scale m Omega mu Hmu (2 * _)) in remainder by tame_parts.
    replace (fun y => exp (s y + 0 * l y)) with (fun y => exp (s y))
      by (extensionality y; f_equal; ring).
    rewrite Rplus_0_l. pose proof (Rabs_pos_lt t nonzero) as Ht.
    apply (Rmult_lt_reg_r _ _ _ Ht). rewrite <- Rabs_mult.
    eapply Rle_lt_trans; [eapply Rle_trans; [right | exact remainder]; f_equal; now field|].
    assert (e / C * C = e) by (field; lra). assert (Rabs t * C < e) by nra.
    apply Rle_lt_trans with (Rabs t * C * Rabs t); [right; unfold C; ring | nra].
  Qed.

  (** Jensen's inequality, from the tangent of the exponential at the average c. *)
  Lemma tilted_jensen : let Z := mu (fun y => exp (s y)) in
    ln Z + mu (fun y => exp (s y) * l y) / Z <= ln (mu (fun y => exp (s y + l y))).
  Proof.
    intros Z. pose proof (integral_exp_pos : 0 < Z) as HZ. set (c := _ / Z).
    rewrite <- (ln_exp c), <- ln_mult by (trivial; apply exp_pos).
    apply ln_monotone; [apply Rmult_lt_0_compat, exp_pos; easy|].
    apply Rle_trans with (mu (fun y => exp c * (1 - c) * exp (s y) + exp c * (exp (s y) * l y))).
    - rewrite (integral_plus m Omega mu Hmu), (integral_scale m Omega mu Hmu (exp c * _)),
        (integral_scale m Omega mu Hmu (exp c)) by tame_parts.
      fold Z. generalize (exp c). intros. unfold c. right. field. lra.
    - apply (integral_monotone m Omega); tame_parts. intros y _.
      replace (s y + l y) with (c + s y + (l y - c)) by ring. rewrite !exp_plus.
      pose proof (exp_ineq1_le (l y - c)).
      pose proof (Rmult_lt_0_compat _ _ (exp_pos c) (exp_pos (s y))). nra.
  Qed.
End Tilting.

Theorem measure_gradient_step_holds : measure_gradient_step.
Proof.
  intros m Omega A mu x ball Hmu Psi. set (s := fun y => dot m x (times m A y)).
  assert (keys : forall i, integrand m Omega (fun y => times m A y i)).
  { intros i. unfold times. tame_parts. now apply potential_integrand, coordinate_potential. }
  assert (scores : forall v, integrand m Omega (fun y => dot m v (times m A y))).
  { intros v. unfold dot. tame_parts. apply keys. }
  pose proof (scores x : integrand m Omega s) as Hs. set (Z := mu (fun y => exp (s y))).
  exists (fun i => mu (fun y => exp (s y) * times m A y i) / Z). split; [easy|]. intros v.
  set (l := fun y => dot m v (times m A y)). pose proof (scores v : integrand m Omega l) as Hl.
  (* The slope along v is the weighted average of l. *)
  replace (dot m v _) with (mu (fun y => exp (s y) * l y) / Z).
  2: { replace (fun y => exp (s y) * l y)
         with (fun y => Sum m (fun i => v i * (exp (s y) * times m A y i))).
       - rewrite (integral_Sum m Omega) by (trivial; intros; tame_parts; apply keys).
         unfold Rdiv. rewrite <- Sum_scale_right. apply Sum_ext. intros i _.
         rewrite (integral_scale m Omega mu Hmu (v i)) by (tame_parts; apply keys). ring.
       - extensionality y. unfold l, dot. rewrite <- Sum_scale. apply Sum_ext. intros. ring. }
  split.
  - replace (fun t => Psi _) with (comp ln (fun t => mu (fun y => exp (s y + t * l y)))).
    + unfold Rdiv. rewrite Rmult_comm. apply derivable_pt_lim_comp.
      * now apply (tilted_derivative m Omega).
      * replace (fun y => exp (s y + 0 * l y)) with (fun y => exp (s y))
          by (extensionality y; f_equal; ring).
        now apply derivable_pt_lim_ln, (integral_exp_pos m Omega).
    + extensionality t. apply (f_equal ln), (f_equal mu). extensionality y.
      now rewrite dot_plus_left, dot_scale_left.
  - eapply Rle_trans; [now apply (tilted_jensen m Omega) | right].
    apply (f_equal ln), (f_equal mu). extensionality y. now rewrite dot_plus_left.
Qed.
