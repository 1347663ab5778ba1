(** Lemma 23: Dudley's entropy integral, [lemma_23_finite] and [lemma_23].

    Reach each index from t_0 through covers of the radii D/2, D/4, and so on. The longest link
    of one level has a small mean, and those means are a lower sum of the integral. *)

From Coq Require Import Reals List Lra Lia Psatz Classical.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Model Law Processes Lemma23 RealFacts Expectations Tame Suprema.
Import ListNotations.
Open Scope R_scope.

(** The height of the integrand where n balls are needed. *)
Definition entropy_height (n : nat) : R := sqrt (ln (2 * INR n)).

Lemma height_rises n n' : (1 <= n <= n')%nat -> entropy_height n <= entropy_height n'.
Proof. intros [some%INR_ge_1 more%le_INR]. apply sqrt_le_1_alt, ln_monotone; lra. Qed.

(** A function of a falling whole number is a staircase, and so has an integral. *)
Lemma staircase_integrable (h : nat -> R) (N : R -> nat) b n : forall a, a <= b ->
  (forall x y, a < x <= y -> (N y <= N x)%nat) -> (forall x, a < x < b -> (N x < n)%nat) ->
  ex_RInt (fun x => h (N x)) a b.
Proof.
  assert (flat : forall a c k, a <= c -> (forall x, a < x < c -> N x = k) ->
                 ex_RInt (fun x => h (N x)) a c).
  { intros a c k order same. apply (ex_RInt_ext (fun _ => h k)); [|apply ex_RInt_const].
    rewrite Rmin_left, Rmax_right by easy. now intros x ->%same. }
  induction n as [|n IH]; intros a order falls small.
  - apply (flat a b O order). intros x Hx%small. lia.
  - (* The top step ends at c. *)
    destruct (completeness (fun x => x = a \/ a < x < b /\ N x = n)) as (c & top & least);
      [exists b; intros x [-> | [? _]]; lra | eauto |].
    assert (a <= c <= b) by (split; [apply top; auto | apply least; intros x [-> | [? _]]; lra]).
    apply (ex_RInt_Chasles _ a c).
    + apply (flat a c n); [easy|]. intros x Hx. apply NNPP. intros differs.
      enough (c <= x) by lra. apply least. intros y [-> | [Hy E]]; [lra|]. apply Rnot_lt_le.
      intros later. generalize (falls x y ltac:(lra)) (small x ltac:(lra)). lia.
    + apply IH; [easy | intros; apply falls; lra |]. intros x Hx.
      assert (N x <> n) by (intros E; enough (x <= c)
        by lra; apply top; right; split; [lra | easy]).
      generalize (small x ltac:(lra)). lia.
Qed.

Section Chaining.
  Context {S T : Type} (E : expectation S) (X : T -> S -> R) (tau : T -> T -> R).
  Hypothesis increments : sub_gaussian_process E X tau.
  Hypothesis tau_nonneg : forall s t, 0 <= tau s t.

  Let longest (links : list (T * T)) (w : S) : R :=
    largest_size (fun p => X (snd p) w - X (fst p) w) links.
  Let maximum (l : list T) (w : S) : R := largest_size (fun t => X t w) l.

  (** The exponential of a maximum is at most the sum of the exponentials, two for each link. *)
  Lemma longest_moment r lambda link links :
    (forall p, In p (link :: links) -> tau (fst p) (snd p) <= r) ->
    expects_at_most E (fun w => exp (lambda * longest (link :: links) w))
                      (2 * INR (length (link :: links)) * exp (lambda ^ 2 * r ^ 2 / 2)).
  Proof.
    set (B := exp (lambda ^ 2 * r ^ 2 / 2)).
    assert (one : forall p, tau (fst p) (snd p) <= r ->
      expects_at_most E (fun w => exp (lambda * Rabs (X (snd p) w - X (fst p) w))) (B + B)).
    { intros [s t] short. simpl in *. pose proof (tau_nonneg s t).
      assert (tau s t ^ 2 <= r ^ 2) by nra. pose proof (pow2_ge_0 lambda).
      apply (expects_sum E _ (fun w => exp (lambda * (X t w - X s w)))
                             (fun w => exp (- lambda * (X t w - X s w)))).
      2, 3: eapply expects_weaken; [|apply increments]; apply exp_monotone; nra.
      intros w. generalize (X t w - X s w). intros z.
      generalize (exp_pos (lambda * z)) (exp_pos (- lambda * z)). unfold Rabs.
      destruct Rcase_abs; [replace (lambda * - z) with (- lambda * z) by ring|]; lra. }
    revert link. induction links as [|next links IH]; intros link short.
    - apply (expects_weaken E _ (B + B)); [simpl; lra|]. intros cap Hcap.
      eapply Rle_trans; [|apply (one link (short _ (in_eq _ _)) cap Hcap)].
      apply upper_mono; try (apply bounded_under_cap; left; apply exp_pos).
      intros w. unfold longest. simpl. rewrite Rmax_left by apply Rabs_pos. lra.
    - eapply expects_weaken; [|eapply expects_sum;
        [|apply (one link), short, in_eq | apply (IH next); auto using in_cons]].
      + cbn [length]. rewrite !S_INR. lra.
      + intros w. change (longest (link :: ?l) w)
          with (Rmax (Rabs (X (snd link) w - X (fst link) w)) (longest l w)). cbv beta.
        generalize (Rabs (X (snd link) w - X (fst link) w)) (longest (next :: links) w). intros y z.
        generalize (exp_pos (lambda * y)) (exp_pos (lambda * z)). unfold Rmax.
        destruct Rle_dec; lra.
  Qed.

  (** The longest of n links of length r has a mean of at most r √(2 ln 2n). *)
  Lemma longest_mean r links : 0 < r -> (forall p, In p links -> tau (fst p) (snd p) <= r) ->
    expects_at_most E (longest links) (r * sqrt 2 * entropy_height (length links)).
  Proof.
    intros Hr short cap Hcap.
    assert (Bf : Law.bounded (fun w => Rmin cap (longest links w))).
    { apply bounded_under_cap. intros. apply largest_nonneg. }
    destruct links as [|link links].
    { apply upper_le; [easy|]. intros w. eapply Rle_trans; [apply Rmin_r|].
      repeat apply Rmult_le_pos; try apply sqrt_pos. lra. }
    set (n := length (link :: links)).
    assert (some : 1 <= INR n) by (apply INR_ge_1, le_n_S, Nat.le_0_l).
    assert (positive : 0 < ln (2 * INR n)) by (rewrite <- ln_1; apply ln_increasing; lra).
    rewrite Rmult_assoc. unfold entropy_height. rewrite <- sqrt_mult by lra.
    set (s := sqrt _). assert (Hs : 0 < s) by (apply sqrt_lt_R0; lra).
    assert (squared : s * s = 2 * ln (2 * INR n)) by (apply sqrt_sqrt; lra).
    set (lambda := s / r). assert (Hl : 0 < lambda) by now apply Rdiv_lt_0_compat.
    pose proof (longest_moment r lambda link links short _ (Rlt_le _ _ (exp_pos (lambda * cap))))
      as moment.
    fold n in moment. replace (2 * INR n * _) with (exp (s * s)) in moment.
    2: { rewrite <- (exp_ln (2 * INR n)), <- exp_plus by lra. f_equal.
         replace (ln _) with (s * s / 2) by lra. unfold lambda. field. lra. }
    (* y <= a + (exp(λ (y - a)) - 1)/λ, at a = r s, where the exponential has the mean 1. *)
    pose proof (exp_pos (- (s * s))) as small. pose proof (Rinv_0_lt_compat _ Hl) as inverse.
    eapply Rle_trans.
    - apply (upper_le_affine E _
        (fun w => Rmin (exp (lambda * cap)) (exp (lambda * longest (link :: links) w)))
        (/ lambda * exp (- (s * s))) (r * s - / lambda) Bf); [|nra|].
      + apply bounded_under_cap. left. apply exp_pos.
      + assert (tangent : forall y,
          y <= / lambda * exp (- (s * s)) * exp (lambda * y) + (r * s - / lambda)).
        { intros y. rewrite Rmult_assoc, <- exp_plus.
          pose proof (exp_ineq1_le (- (s * s) + lambda * y)).
          apply Rle_trans with (/ lambda * (1 + (- (s * s) + lambda * y)) + (r * s - / lambda));
            [right; unfold lambda; field; lra | nra]. }
        intros w. unfold Rmin at 2. destruct Rle_dec; (eapply Rle_trans; [|apply tangent]).
        * apply Rmin_l.
        * apply Rmin_r.
    - apply (Rmult_le_compat_l (/ lambda * exp (- (s * s)))) in moment; [|nra].
      rewrite (Rmult_assoc _ _ (exp (s * s))), exp_opp_mul in moment.
      unfold capped_mean in moment. cbn [Rbar_min real] in moment. lra.
  Qed.

  (** One level: link each index to a parent within r. *)
  Lemma one_level r parents l v : 0 < r ->
    (forall t, exists s, In s parents /\ tau s t <= r) -> expects_at_most E (maximum parents) v ->
    expects_at_most E (maximum l) (v + r * sqrt 2 * entropy_height (length l)).
  Proof.
    intros Hr covers before.
    assert (exists links, map snd links = l /\
      forall p, In p links -> In (fst p) parents /\ tau (fst p) (snd p) <= r)
        as (links & <- & good).
    { induction l as [|t l (links & <- & good)]; [now exists []|]. destruct (covers t) as [s Hs].
      exists ((s, t) :: links). split; [easy|]. intros p [<- | later]; auto. }
    rewrite map_length. apply (expects_sum E _ (maximum parents) (longest links)); trivial.
    2: { apply longest_mean; [easy | apply good]. }
    intros w. assert (0 <= maximum parents w /\ 0 <= longest links w) as [? ?]
      by (split; apply largest_nonneg).
    repeat split; trivial; [apply largest_nonneg|]. apply largest_le; [lra|].
    intros t (p & <- & Hp)%in_map_iff.
    assert (Rabs (X (fst p) w) <= maximum parents w)
      by now apply (largest_above (fun t => X t w)), good.
    assert (Rabs (X (snd p) w - X (fst p) w) <= longest links w)
      by now apply (largest_above (fun p => X (snd p) w - X (fst p) w)).
    split_Rabs; lra.
  Qed.

  Variables (D : R) (N : R -> nat) (t0 : T) (start : R).
  Hypotheses (diameter : forall s t, tau s t <= D) (covers : covering_bound tau N).
  Hypothesis first : expects_at_most E (fun w => Rabs (X t0 w)) start.

  Lemma first_level : expects_at_most E (maximum [t0]) start.
  Proof.
    intros cap Hcap. eapply Rle_trans; [|apply (first cap Hcap)].
    apply upper_mono; try (apply bounded_under_cap; intros; apply largest_nonneg || apply Rabs_pos).
    intros w. unfold maximum. simpl. rewrite Rmax_left by apply Rabs_pos. lra.
  Qed.

  Lemma height_integrable a b : 0 < a <= b -> ex_RInt (fun eps => entropy_height (N eps)) a b.
  Proof.
    intros order. apply (staircase_integrable _ N b (N a + 1)); [easy | intros; apply covers; lra|].
    intros x Hx. generalize (proj1 covers a x ltac:(lra)). lia.
  Qed.

  (** The cover of radius ε = D/2^k has paid for the integral from ε/2 upwards. *)
  Lemma all_levels k : 0 < D -> let eps := D * (/ 2) ^ k in 0 < eps <= D /\
    exists centres, (forall t, exists s, In s centres /\ tau s t <= eps) /\
      expects_at_most E (maximum centres)
        (start + 4 * sqrt 2 * RInt (fun eps => entropy_height (N eps)) (eps / 2) (D / 2)).
  Proof.
    intros HD. induction k as [|k IH]; cbv zeta in *.
    - rewrite pow_O, Rmult_1_r, RInt_point. split; [lra|]. exists [t0]. split.
      + intros t. exists t0. auto using in_eq.
      + apply (expects_weaken E _ start); [unfold zero; simpl; lra | apply first_level].
    - replace (D * (/ 2) ^ Datatypes.S k) with (D * (/ 2) ^ k / 2) by (simpl; field).
      revert IH. generalize (D * (/ 2) ^ k). intros eps (range & parents & coarse & before).
      split; [lra|]. destruct (proj2 covers (eps / 2)) as (centres & few & fine); [lra|].
      exists centres. split; [easy|].
      eapply expects_weaken; [|apply (one_level eps parents); [lra | easy | exact before]].
      assert (some : (1 <= length centres)%nat).
      { destruct (fine t0) as (s & Hs & _). destruct centres; [easy | simpl; lia]. }
      (* The links of this level cost a rectangle under the integrand. *)
      assert (rectangle : RInt (fun _ => entropy_height (length centres)) (eps / 2 / 2) (eps / 2)
                          <= RInt (fun eps => entropy_height (N eps)) (eps / 2 / 2) (eps / 2)).
      { apply RInt_le; [lra | apply ex_RInt_const | apply height_integrable; lra |].
        intros x Hx. apply height_rises. generalize (proj1 covers x (eps / 2) ltac:(lra)). lia. }
      rewrite RInt_const in rectangle. change (scal ?a ?b) with (a * b) in rectangle.
      rewrite <- (RInt_Chasles _ (eps / 2 / 2) (eps / 2) (D / 2))
        by (apply height_integrable; lra).
      change (plus ?a ?b) with (a + b).
      apply (Rmult_le_compat_l _ _ _ (sqrt_pos 2)) in rectangle. lra.
  Qed.

  (** Stop at a finite level. The last links, to the listed indices, are as short as we like. *)
  Lemma chaining I l : entropy_integral_le N (D / 2) I ->
    expects_at_most E (maximum l) (start + 4 * sqrt 2 * I).
  Proof.
    intros [HI integral] cap Hcap. apply (in_the_limit (sqrt 2 * entropy_height (length l))).
    intros e He. pose proof (sqrt_pos 2) as root.
    enough (exists centres, (forall t, exists s, In s centres /\ tau s t <= e) /\
      expects_at_most E (maximum centres) (start + 4 * sqrt 2 * I)) as (centres & fine & before).
    { generalize (one_level e centres l _ He fine before cap Hcap). lra. }
    destruct (Rle_lt_dec D e) as [small | large].
    - exists [t0]. split; [|apply (expects_weaken E _ start); [nra | apply first_level]].
      intros t. exists t0. split; [apply in_eq | generalize (diameter t0 t); lra].
    - destruct (pow_lt_1_zero (/ 2)) with (y := e / D) as [k tiny];
        [split_Rabs; lra | apply Rdiv_lt_0_compat; lra |].
      specialize (tiny k (le_n k)). apply Rabs_def2, proj1, Rlt_div_r in tiny; [|lra].
      destruct (all_levels k) as (range & centres & fine & before); [lra|]. exists centres. split.
      + intros t. destruct (fine t) as (s & ? & ?). exists s. split; [easy | lra].
      + revert before. apply expects_weaken, Rplus_le_compat_l, Rmult_le_compat_l; [lra|].
        apply integral. lra.
  Qed.
End Chaining.

Theorem lemma_23_finite_holds : lemma_23_finite.
Proof.
  intros S T E X tau l D N I t0 start increments range covers integral first.
  apply (chaining E X tau increments) with D N t0; trivial; apply range.
Qed.

Theorem lemma_23_holds : lemma_23.
Proof.
  intros S T E X tau t converges D N I t0 start increments range covers integral first.
  apply (expects_supremum E converges (fun w k => X (t k) w)). intros n.
  replace (fun w => Finite _)
    with (fun w => Finite (largest_size (fun s => X s w) (map t (seq 0 n)))).
  - now apply (lemma_23_finite_holds S T E X tau _ D N I t0).
  - apply FunctionalExtensionality.functional_extensionality. intros w. f_equal.
    unfold largest_before. induction (seq 0 n); simpl; congruence.
Qed.
