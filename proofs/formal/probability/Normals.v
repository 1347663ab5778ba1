(** Gaussian concentration, [lipschitz_deviation]: a bounded σ-Lipschitz function of independent
    standard normals lies u above its mean with a chance of at most e^(-u²/2σ²).

    Property (τ) passes from one normal to m, one at a time, and Chernoff's bound follows. *)

From Coq Require Import Reals Lra Lia Psatz Classical FunctionalExtensionality.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Model Law Measure Lipschitz Processes Lemma22.
From Lemmaformer Require Import Sums RealFacts Dot Tame Expectations OuterMean Gaussian Transport.
Open Scope R_scope.

(** g, with z in the entry k. *)
Definition with_entry (k : nat) (z : R) (g : vec) : vec := fun i => if i =? k then z else g i.

Lemma normals_abs m : forall h B, (forall g, Rabs (h g) <= B) -> Rabs (normals_mean m h) <= B.
Proof. induction m; simpl; intros; auto. apply (upper_abs normal). auto. Qed.

Lemma normals_bounded m h (F : R -> vec -> vec) :
  Law.bounded h -> Law.bounded (fun z => normals_mean m (fun g => h (F z g))).
Proof. intros [B HB]. exists B. intros z. now apply normals_abs. Qed.

(** The law of m independent standard normals. *)
Definition normals (m : nat) : expectation vec.
Proof.
  refine {| upper := normals_mean m |}; induction m as [|m IH]; simpl; intros; auto; try lra.
  - rewrite IH. apply (upper_const _ normal).
  - apply (upper_mono _ normal); try now apply normals_bounded.
    intros z. apply IH; auto using bounded_comp.
  - apply (upper_le_add normal); try now apply normals_bounded.
    + apply (normals_bounded m (fun t => f t + g t)). auto with bounded.
    + intros z. apply IH; now apply bounded_comp.
  - etransitivity; [|apply (upper_scale _ normal); [easy | now apply normals_bounded]].
    apply (f_equal normal_mean). extensionality z. apply IH; [easy | now apply bounded_comp].
Defined.

Lemma normals_next m h : upper (normals (S m)) h =
  upper normal (fun z => upper (normals m) (fun g => h (with_entry m z g))).
Proof. reflexivity. Qed.

Lemma with_entry_apart n k z z' x y :
  square n (fun i => with_entry k z x i - with_entry k z' y i)
  <= square n (fun i => x i - y i) + (if k <? n then (z - z') ^ 2 else 0).
Proof.
  unfold square, dot, with_entry. induction n as [|n IH]; cbn [Sum]; [simpl; lra|].
  pose proof (pow2_ge_0 (x n - y n)).
  destruct (Nat.eqb_spec n k), (Nat.ltb_spec k n), (Nat.ltb_spec k (S n)); lia || lra.
Qed.

Section Smooth.
  Variable n : nat.

  (** Bounded, and Lipschitz in the first n entries. *)
  Local Notation smooth := (tame (fun _ : vec => True) (fun x y r => euclid n x y <= r)).

  Lemma smooth_bounded h : smooth h -> Law.bounded h.
  Proof. intros (L & _ & size & _). exists L. auto. Qed.

  Lemma smooth_with_entry h k z : smooth h -> smooth (fun g => h (with_entry k z g)).
  Proof.
    intros (L & _ & size & slope). apply (tame_intro _ _ _ L L); [auto|]. intros x y r _ _ Hr close.
    apply slope; trivial. eapply Rle_trans; [apply sqrt_le_1_alt | exact close].
    generalize (with_entry_apart n k z z x y). destruct (k <? n); lra.
  Qed.

  (** The mean over the other entries is a continuous function of one entry. *)
  Lemma partial_mean_continuous m k h : smooth h ->
    everywhere_continuous (fun z => upper (normals m) (fun g => h (with_entry k z g))).
  Proof.
    intros Hh. pose proof (smooth_bounded h Hh) as Bh. destruct Hh as (L & HL & _ & slope).
    set (f z := upper (normals m) (fun g => h (with_entry k z g))).
    assert (one : forall z z', f z <= 1 * f z' + L * Rabs (z - z')).
    { intros z z'. apply upper_le_affine; try (now apply bounded_comp); [lra|]. intros g.
      enough (Rabs (h (with_entry k z g) - h (with_entry k z' g)) <= L * Rabs (z - z'))
        as close%Rabs_le_iff by lra.
      apply slope; trivial; [apply Rabs_pos|]. apply magnitude_le; [apply Rabs_pos|].
      eapply Rle_trans; [apply with_entry_apart|].
      rewrite <- magnitude_square. change (magnitude n _) with (euclid n g g). rewrite euclid_self.
      destruct (k <? n); split_Rabs; nra. }
    intros z. apply (continuity_pt_filterlim f). intros e He. exists (e / L).
    split; [now apply Rdiv_lt_0_compat|]. intros z' [_ close]. change (Rabs (f z' - f z) < e).
    apply (Rlt_div_r (Rabs (z' - z))) in close; [|easy]. generalize (one z z') (one z' z).
    rewrite (Rabs_minus_sym z). intros. apply Rabs_def1; lra.
  Qed.

  (** On such functions the upper mean is also the lower one. *)
  Lemma normals_opp m : forall h, smooth h ->
    upper (normals m) (fun g => - h g) = - upper (normals m) h.
  Proof.
    induction m as [|m IH]; intros h Hh; [easy|]. rewrite !normals_next.
    destruct (normal_mean_is_limit (fun z => upper (normals m) (fun g => h (with_entry m z g))))
      as [_ <-]; [now apply normals_bounded, smooth_bounded | now apply partial_mean_continuous |].
    unfold lower. rewrite Ropp_involutive. f_equal. extensionality z.
    now apply IH, smooth_with_entry.
  Qed.

  (** Property (τ). Fix the last entries of x and y, use it for the rest, and then on the line. *)
  Lemma transport m c : 0 < c -> forall w v, smooth w -> smooth v -> (forall x, c <= w x) ->
    (forall x y, w x <= exp (v y + square m (fun i => x i - y i) / 2)) ->
    upper (normals m) w <= exp (upper (normals m) v).
  Proof.
    intros Hc. induction m as [|m IH]; intros w v Hw Hv floor cost.
    - eapply Rle_trans; [apply (cost _ (fun _ => 0))|]. apply exp_monotone. cbn. lra.
    - pose proof (smooth_bounded w Hw) as Bw. pose proof (smooth_bounded v Hv) as Bv.
      rewrite !normals_next. apply (transport_on_line _ _ c Hc);
        try (now apply normals_bounded); try now apply partial_mean_continuous.
      { intros z. apply upper_ge; auto using bounded_comp. }
      intros z z'. pose proof (smooth_with_entry v m z' Hv) as Hv'. eapply Rle_trans.
      + apply (IH _ (fun g => v (with_entry m z' g) + (z - z') ^ 2 / 2));
          [now apply smooth_with_entry | tame_parts | easy |].
        intros x y. eapply Rle_trans; [apply (cost _ (with_entry m z' y))|]. apply exp_monotone.
        generalize (with_entry_apart m m z z' x y). rewrite Nat.ltb_irrefl. unfold square, dot.
        cbn [Sum]. change (with_entry m ?a ?g m) with (if m =? m then a else g m).
        rewrite Nat.eqb_refl. lra.
      + apply exp_monotone. rewrite <- (Rmult_1_l (upper _ (fun g => v (with_entry m z' g)))).
        apply upper_le_affine; [apply smooth_bounded; tame_parts .. | lra | intros; lra].
  Qed.

  Context {S : Type} (E : expectation S) (g : S -> vec).
  Hypothesis law : independent_normals E g n.

  Lemma smooth_mean h : smooth h -> upper E (fun w => h (g w)) = upper (normals n) h.
  Proof.
    intros Hh. pose proof Hh as (L & _ & _ & slope). apply (law h L); [now apply smooth_bounded|].
    intros x y. apply slope; trivial; [apply sqrt_pos | apply Rle_refl].
  Qed.

  Lemma lipschitz_smooth f L : 0 < L -> Law.bounded f ->
    (forall x y, Rabs (f x - f y) <= L * euclid n x y) -> smooth f.
  Proof.
    intros HL [B size] slope. apply (tame_intro _ _ _ B L); [auto|]. intros x y r _ _ _ close.
    specialize (slope x y). nra.
  Qed.

  Theorem lipschitz_deviation f sigma u : 0 < sigma -> 0 < u -> Law.bounded f ->
    (forall x y, Rabs (f x - f y) <= sigma * euclid n x y) ->
    chance_of E (fun w => upper (normals n) f + u <= f (g w)) <= exp (- (u ^ 2 / (2 * sigma ^ 2))).
  Proof.
    intros Hs Hu Bf slope. pose proof (lipschitz_smooth f sigma Hs Bf slope) as Hf.
    set (lambda := u / sigma ^ 2). assert (Hl : 0 < lambda) by (apply Rdiv_lt_0_compat; nra).
    set (level := upper (normals n) f + u). set (excess := fun x => lambda * (f x - level)).
    assert (He : smooth excess) by (unfold excess; tame_parts).
    pose proof (tame_exp _ _ _ He) as Hw. pose proof He as (L & _ & size & _).
    (* Markov's inequality, for the exponential. *)
    apply Rle_trans with (upper E (fun w => exp (excess (g w)))).
    { apply upper_mono; [auto with bounded | apply (bounded_comp _ g (smooth_bounded _ Hw))|].
      intros w. destruct (Rle_dec level (f (g w))).
      - rewrite indicator_true, <- exp_0 by easy. apply exp_monotone. unfold excess. nra.
      - rewrite indicator_false by easy. left. apply exp_pos. }
    rewrite (smooth_mean _ Hw). eapply Rle_trans.
    - (* Moving by t gains at most λ σ t, which is at most (λ σ)²/2 + t²/2. *)
      apply (transport n _ (exp_pos (- L)) _ (fun y => excess y + (lambda * sigma) ^ 2 / 2) Hw);
        [tame_parts | intros x; apply exp_monotone;
          now destruct (proj1 (Rabs_le_iff _ _) (size x I)) |].
      intros x y. apply exp_monotone. rewrite <- magnitude_square.
      change (magnitude n _) with (euclid n x y). pose proof (slope x y) as close%Rabs_le_iff.
      pose proof (pow2_ge_0 (lambda * sigma - euclid n x y)). unfold excess. nra.
    - apply exp_monotone. eapply Rle_trans.
      + apply (upper_le_affine _ _ f lambda ((lambda * sigma) ^ 2 / 2 - lambda * level));
          [apply smooth_bounded; tame_parts | easy | lra | intros; unfold excess; lra].
      + right. unfold level, lambda. field. lra.
  Qed.
End Smooth.
