(** Uniform inputs and Gaussian noise are a law, and on Hölder functions its two means agree. *)

From Coq Require Import Reals List Lra Lia Psatz Classical FunctionalExtensionality.
From Coquelicot Require Import Coquelicot.
From Lemmaformer Require Import Model Theorems Law Rate Measure.
From Lemmaformer Require Import RealFacts Sums Expectations OuterMean Uniform Gaussian.
Open Scope R_scope.

Lemma origin_in_cube d n : in_cube d n (fun _ _ => 0).
Proof. intros i j _ _. lra. Qed.

(** A matrix as a point of the cube. One that lies outside goes to the origin. *)
Definition into_cube (d n : nat) (X : mat) : cube d n :=
  match ClassicalDedekindReals.sig_not_dec (in_cube d n X) with
  | left H => exist _ X (NNPP _ H)
  | right _ => exist _ _ (origin_in_cube d n)
  end.

Lemma into_cube_inside d n X : in_cube d n X -> proj1_sig (into_cube d n X) = X.
Proof. unfold into_cube. destruct ClassicalDedekindReals.sig_not_dec; simpl; tauto. Qed.

Theorem standard_law_exists_proved : standard_law_exists.
Proof.
  intros d n sigma _.
  exists (gaussian_law (image_law (into_cube d n) (uniform_entries (positions d n) (fun _ _ => 0)))
                       sigma).
  split; [| reflexivity]. intros h Bh.
  pose proof (bounded_comp h (fun X => proj1_sig (into_cube d n X)) Bh).
  apply Rle_antisym; apply (cube_mean_mono d n); auto using origin_in_cube;
    intros Y HY; rewrite into_cube_inside; auto using Rle_refl.
Qed.

(** * The two means agree

    A uniformly continuous function stays so when one entry is averaged out. So each step of the
    mean is a Riemann integral, and those change sign with the integrand. *)

Definition clamp01 (x : R) : R := Rmax 0 (Rmin x 1).

Lemma clamp01_range x : 0 <= clamp01 x <= 1.
Proof. unfold clamp01. real_cases; lra. Qed.

Lemma clamp01_inside x : 0 <= x <= 1 -> clamp01 x = x.
Proof. unfold clamp01. real_cases; lra. Qed.

Lemma clamp01_close x y : Rabs (clamp01 x - clamp01 y) <= Rabs (x - y).
Proof. unfold clamp01. apply Rabs_le. real_cases; lra. Qed.

Section Agreement.
  Variables d n : nat.

  (** Moving every entry by at most r raises [h] by at most e, on the cube. *)
  Definition moves_within (r e : R) (h : mat -> R) : Prop :=
    forall X Y, in_cube d n X -> in_cube d n Y ->
      (forall i j, Rabs (X i j - Y i j) <= r) -> h X <= h Y + e.

  Lemma cube_mean_moves r e h l : 0 <= r -> Law.bounded h ->
    moves_within r e h -> moves_within r e (cube_mean l h).
  Proof.
    intros Hr Bh H. induction l as [| p l IH]; [exact H |]. intros X Y HX HY Close. simpl.
    rewrite <- (upper_const _ uniform e).
    eapply Rle_trans; [| apply (upper_add _ uniform); auto with bounded].
    apply uniform_mono; auto with bounded. intros x Hx. apply IH; auto using set_entry_in_cube.
    intros i j. unfold set_entry. destruct andb; auto. apply Rabs_le. lra.
  Qed.

  Variable h : mat -> R.
  Hypothesis Bh : Law.bounded h.
  Hypothesis Uniform : forall e, 0 < e -> exists r, 0 < r /\ moves_within r e h.

  Lemma inner_mean_continuous l X p : in_cube d n X ->
    everywhere_continuous (fun x => cube_mean l h (set_entry X p (clamp01 x))).
  Proof.
    intros HX x. apply filterlim_locally. intros e. pose proof (cond_pos e).
    destruct (Uniform (e / 2)) as (r & Hr & Moves); [lra |].
    apply (cube_mean_moves _ _ _ l) in Moves; [| lra | easy].
    assert (Step : forall a b, Rabs (a - b) < r -> cube_mean l h (set_entry X p (clamp01 a))
                                 <= cube_mean l h (set_entry X p (clamp01 b)) + e / 2).
    { intros a b Close. apply Moves; auto using set_entry_in_cube, clamp01_range.
      intros i j. unfold set_entry. pose proof (clamp01_close a b).
      destruct andb; [lra | apply Rabs_le; lra]. }
    exists (mkposreal r Hr). intros y Close. change (Rabs (y - x) < r) in Close.
    pose proof (Step y x Close). rewrite Rabs_minus_sym in Close. pose proof (Step x y Close).
    apply Rabs_def1; unfold minus, plus, opp; simpl; lra.
  Qed.

  Lemma cube_mean_opp l : forall X, in_cube d n X ->
    cube_mean l (fun Y => - h Y) X = - cube_mean l h X.
  Proof.
    induction l as [| p l IH]; intros X HX; [reflexivity |]. simpl.
    pose proof (inner_mean_continuous l X p HX) as Continuous.
    set (g x := cube_mean l h (set_entry X p (clamp01 x))) in *.
    assert (Bg : Law.bounded g) by now apply bounded_cube_mean.
    rewrite (uniform_is_the_integral _ (fun x => - g x)), (uniform_is_the_integral _ g);
      auto with bounded continuity.
    - apply (RInt_opp g), (ex_RInt_continuous g). auto.
    - intros x Hx. unfold g. now rewrite clamp01_inside.
    - intros x Hx. unfold g. rewrite clamp01_inside; auto using set_entry_in_cube.
  Qed.
End Agreement.

Lemma holder_moves d n lambda M h : 0 < lambda -> holder d n 0 lambda M h ->
  forall e, 0 < e -> exists r, 0 < r /\ moves_within d n r e h.
Proof.
  intros Hl [Size Moves] e He.
  assert (HM : 0 <= M) by (eapply Rle_trans; [apply Rabs_pos | apply Size, origin_in_cube]).
  assert (Hq : 0 < e / (M + 1)) by (apply Rdiv_lt_0_compat; lra).
  set (far := power (e / (M + 1)) (/ lambda)). assert (Far : 0 < far) by now apply power_pos.
  set (D := INR d * INR n). assert (HD : 0 <= D) by (apply Rmult_le_pos; apply pos_INR).
  set (r := far / (D + 1)). assert (Hr : 0 < r) by (apply Rdiv_lt_0_compat; lra).
  exists r. split; [easy |]. intros X Y HX HY Close.
  assert (Near : distance d n X Y <= far).
  { rewrite <- (sqrt_pow2 far) by lra. apply sqrt_le_1_alt.
    apply Rle_trans with (INR d * (INR n * r ^ 2)).
    - apply Sum_le_const. intros i _. apply Sum_le_const. intros j _. now apply pow_maj_Rabs.
    - replace far with ((D + 1) * r) by (unfold r; field; lra). rewrite <- Rmult_assoc. fold D.
      rewrite Rpow_mult_distr. apply Rmult_le_compat_r; nra. }
  apply (power_le_base _ _ lambda) in Near; [| lra]. unfold far in Near.
  rewrite power_power, Rinv_l, power_one in Near by lra.
  specialize (Moves X Y HX HY). apply Rabs_le_iff in Moves.
  replace e with ((M + 1) * (e / (M + 1))) by (field; lra). nra.
Qed.

Theorem standard_means_agree_proved : standard_means_agree.
Proof.
  intros d n sigma P lambda M h [Design _] Hl Holder.
  (* Off the cube h need not be bounded, so we change it there. *)
  set (g X := h (proj1_sig (into_cube d n X))).
  assert (Same : forall X, in_cube d n X -> h X = g X).
  { intros X HX. unfold g. now rewrite into_cube_inside. }
  assert (Bg : Law.bounded g) by (exists M; intros X; apply Holder, proj2_sig).
  replace (fun x : cube d n => h (proj1_sig x)) with (fun x : cube d n => g (proj1_sig x))
    by (extensionality x; symmetry; apply Same, proj2_sig).
  unfold lower. rewrite (Design (fun X => - g X)), Design by auto with bounded.
  rewrite (cube_mean_opp d n); auto using origin_in_cube; [ring |].
  intros e He. destruct (holder_moves d n lambda M h Hl Holder e He) as (r & Hr & Moves).
  exists r. split; [easy |]. intros X Y HX HY. rewrite <- !Same by easy. now apply Moves.
Qed.
