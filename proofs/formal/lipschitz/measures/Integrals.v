(** Integrals against a probability measure on a bounded set, and [near_a_list]: every such
    measure is as close as we like in W_1 to a list of tokens. *)

From Coq Require Import Reals List Lra Lia Psatz Classical FunctionalExtensionality.
From Lemmaformer Require Import Model Lipschitz LipschitzMeasures Sums RealFacts Dot Means Tame.
From Lemmaformer Require Import Formulas Anchors.
Import ListNotations.
Open Scope R_scope.

(** * Points *)

Lemma euclid_triangle m x y z : euclid m x z <= euclid m x y + euclid m y z.
Proof.
  eapply Rle_trans; [right | apply magnitude_plus]. apply magnitude_ext. intros. ring.
Qed.

Lemma ball_is_bounded m Omega : in_a_ball m Omega -> is_bounded m Omega.
Proof. intros [r Hr]. exists (sqrt r). intros x Hx. now apply sqrt_le_1_alt, Hr. Qed.

Lemma distance_potential m z : potential m (fun y => euclid m y z).
Proof.
  intros y y'. generalize (euclid_triangle m y y' z) (euclid_triangle m y' y z).
  rewrite (euclid_comm m y' y). split_Rabs; lra.
Qed.

Lemma coordinate_potential m i : (i < m)%nat -> potential m (fun y => y i).
Proof. intros Hi y z. now apply (entry_le_magnitude m (fun i => y i - z i)). Qed.

(** The bounded Lipschitz functions on Omega. *)
Notation integrand m Omega := (tame Omega (fun y z r => euclid m y z <= r)).

Lemma integrand_lipschitz m Omega g : integrand m Omega g -> lipschitz_on m Omega g.
Proof.
  intros (L & _ & _ & slope). exists L. intros y z Hy Hz.
  apply slope; trivial; [apply sqrt_pos | apply Rle_refl].
Qed.

Lemma potential_integrand m Omega psi :
  in_a_ball m Omega -> potential m psi -> integrand m Omega psi.
Proof.
  intros [r Hr]%ball_is_bounded Hpsi. apply (tame_intro _ _ _ (Rabs (psi (fun _ => 0)) + r) 1).
  - intros y Hy%Hr. specialize (Hpsi y (fun _ => 0)).
    replace (euclid m y _) with (magnitude m y) in Hpsi by (apply magnitude_ext; intros; ring).
    split_Rabs; lra.
  - intros y z s _ _ _ close. specialize (Hpsi y z). lra.
Qed.

(** McShane: a function on Omega extends to all of R^m, with the same Lipschitz constant. *)
Lemma extension m (Omega : vec -> Prop) g B z0 : Omega z0 -> (forall y, Omega y -> g y <= B) ->
  (forall y z, Omega y -> Omega z -> g y - g z <= euclid m y z) ->
  exists psi, potential m psi /\ forall y, Omega y -> psi y = g y.
Proof.
  intros some top slope.
  assert (cones : forall y, {s | is_lub (fun v => exists z, Omega z /\ v = g z - euclid m z y) s}).
  { intros y. apply completeness; [|eauto]. exists B. intros v (z & Hz%top & ->).
    assert (0 <= euclid m z y) by apply sqrt_pos. lra. }
  exists (fun y => proj1_sig (cones y)). split.
  - assert (one : forall y y', proj1_sig (cones y) <= proj1_sig (cones y') + euclid m y y').
    { intros y y'. destruct (cones y) as [s Hs], (cones y') as [s' Hs']. apply Hs.
      intros v (z & Hz & ->). assert (g z - euclid m z y' <= s') by (apply Hs'; eauto).
      pose proof (euclid_triangle m z y y'). simpl. lra. }
    intros y y'. generalize (one y y') (one y' y). rewrite (euclid_comm m y'). split_Rabs; lra.
  - intros y Hy. destruct (cones y) as [s Hs]. apply Rle_antisym; apply Hs.
    + intros v (z & Hz & ->). generalize (slope z y Hz Hy). lra.
    + exists y. rewrite euclid_self. split; [easy | simpl; ring].
Qed.

(** * One measure *)

Lemma list_probability m Omega mu : context_on Omega mu -> probability_on m Omega (mean mu).
Proof.
  intros Hmu. split; [now apply (mean_const Omega)|]. intros g h _ _. split.
  - intros a b. now rewrite mean_plus, !mean_scale.
  - now apply mean_le.
Qed.

Lemma probability_wider m (Omega K : vec -> Prop) mu :
  (forall y, Omega y -> K y) -> probability_on m Omega mu -> probability_on m K mu.
Proof.
  intros inside [total rules]. split; [easy|]. intros g h [L Hg] [L' Hh].
  destruct (rules g h) as [linear monotone]; [exists L | exists L' | split]; auto.
Qed.

Section Integral.
  Variables (m : nat) (Omega : vec -> Prop) (mu : measure).
  Hypothesis Hmu : probability_on m Omega mu.
  Local Notation integrable := (integrand m Omega).

  Lemma integral_monotone g h : integrable g -> integrable h ->
    (forall y, Omega y -> g y <= h y) -> mu g <= mu h.
  Proof. intros Hg Hh. apply Hmu; now apply integrand_lipschitz. Qed.

  Lemma integral_linear a g b h f : integrable g -> integrable h ->
    (forall y, f y = a * g y + b * h y) -> mu f = a * mu g + b * mu h.
  Proof. intros Hg Hh ->%functional_extensionality. apply Hmu; now apply integrand_lipschitz. Qed.

  Lemma integral_scale a g : integrable g -> mu (fun y => a * g y) = a * mu g.
  Proof. intros Hg. rewrite (integral_linear a g 0 g _ Hg Hg); intros; ring. Qed.

  Lemma integral_plus g h : integrable g -> integrable h -> mu (fun y => g y + h y) = mu g + mu h.
  Proof. intros Hg Hh. rewrite (integral_linear 1 g 1 h _ Hg Hh); intros; ring. Qed.

  Lemma integral_minus g h : integrable g -> integrable h -> mu (fun y => g y - h y) = mu g - mu h.
  Proof. intros Hg Hh. rewrite (integral_linear 1 g (-1) h _ Hg Hh); intros; ring. Qed.

  Lemma integral_const c : mu (fun _ => c) = c.
  Proof.
    rewrite (integral_linear c (fun _ => 1) 0 (fun _ => 1)), (proj1 Hmu);
      try apply tame_const; intros; ring.
  Qed.

  Lemma integral_Sum n (g : vec -> nat -> R) : (forall i, integrable (fun y => g y i)) ->
    mu (fun y => Sum n (g y)) = Sum n (fun i => mu (fun y => g y i)).
  Proof.
    intros Hg. induction n as [|n IH]; simpl; [apply integral_const|].
    rewrite integral_plus, IH; auto using tame_Sum.
  Qed.

  Lemma integral_abs g h : integrable g -> integrable h ->
    (forall y, Omega y -> Rabs (g y) <= h y) -> Rabs (mu g) <= mu h.
  Proof.
    intros Hg Hh H. apply Rabs_le. replace (- mu h) with (-1 * mu h) by ring.
    rewrite <- integral_scale by easy.
    split; apply integral_monotone; tame_parts; intros y Hy%H%Rabs_le_iff; lra.
  Qed.

  Lemma integral_within g c : integrable g ->
    (forall y, Omega y -> Rabs (g y) <= c) -> Rabs (mu g) <= c.
  Proof. intros Hg H. rewrite <- (integral_const c). apply integral_abs; tame_parts. Qed.

  Lemma integral_above g c : integrable g -> (forall y, Omega y -> c <= g y) -> c <= mu g.
  Proof. intros Hg H. rewrite <- (integral_const c) at 1. apply integral_monotone; tame_parts. Qed.

  Lemma support_inhabited : exists z, Omega z.
  Proof.
    apply NNPP. intros empty. enough (2 <= mu (fun _ => 1)) by (rewrite integral_const in *; lra).
    apply integral_above; [apply tame_const|]. intros y Hy. destruct empty. now exists y.
  Qed.
End Integral.

(** * Two measures *)

Lemma wasserstein_nonneg m mu nu r : wasserstein_le m mu nu r -> 0 <= r.
Proof.
  intros H. eapply Rle_trans; [apply Rabs_pos | apply (H (fun _ => 0))].
  intros. rewrite Rminus_0_r, Rabs_R0. apply sqrt_pos.
Qed.

Lemma wasserstein_self m mu r : 0 <= r -> wasserstein_le m mu mu r.
Proof. intros Hr psi _. split_Rabs; lra. Qed.

(** W_1 also controls the functions that are Lipschitz on Omega only. *)
Lemma wasserstein_integrals m Omega mu nu r g L : in_a_ball m Omega ->
  probability_on m Omega mu -> probability_on m Omega nu -> wasserstein_le m mu nu r ->
  integrand m Omega g -> 0 < L ->
  (forall y z, Omega y -> Omega z -> Rabs (g y - g z) <= L * euclid m y z) ->
  Rabs (mu g - nu g) <= L * r.
Proof.
  intros ball Hmu Hnu close Hg HL slope. destruct (support_inhabited m Omega mu Hmu) as [z0 some].
  pose proof Hg as (B & _ & size & _). pose proof (Rinv_0_lt_compat L HL) as inverse.
  destruct (extension m Omega (fun y => / L * g y) (/ L * B) z0 some) as (psi & Hpsi & agree).
  - intros y Hy%size%Rabs_le_iff. nra.
  - intros y z Hy Hz. pose proof (slope y z Hy Hz) as H%Rabs_le_iff.
    replace (euclid m y z) with (/ L * (L * euclid m y z)) by (field; lra). nra.
  - pose proof (potential_integrand m Omega psi ball Hpsi).
    assert (same : forall rho, probability_on m Omega rho -> rho g = L * rho psi).
    { intros rho Hrho. rewrite <- (integral_scale m Omega) by easy.
      apply Rle_antisym; apply (integral_monotone m Omega); tame_parts.
      all: intros y ->%agree; right; field; lra. }
    rewrite (same mu Hmu), (same nu Hnu), <- Rmult_minus_distr_l.
    apply Rabs_mult_le; [split_Rabs; lra | now apply close].
Qed.

(** * Lists of tokens are dense *)

(** Every point of Omega is a limit of points of D, which lie in Omega. *)
Definition dense_in (m : nat) (D Omega : vec -> Prop) : Prop :=
  (forall z, D z -> Omega z) /\
  forall y e, Omega y -> 0 < e -> exists z, D z /\ euclid m y z <= e.

Lemma dense_in_itself m Omega : dense_in m Omega Omega.
Proof. split; [easy|]. intros y e Hy He. exists y. rewrite euclid_self. split; [easy | lra]. Qed.

Section Gathering.
  Variables (m : nat) (D Omega : vec -> Prop) (mu : measure).
  Hypotheses (ball : in_a_ball m Omega) (Hmu : probability_on m Omega mu).

  (** A Lipschitz function that is 1 within e of z, and 0 beyond 2 e. *)
  Lemma cutoff z e : 0 < e -> exists h, integrand m Omega h /\ forall y,
    0 <= h y <= 1 /\ (euclid m y z <= e -> h y = 1) /\ (2 * e < euclid m y z -> h y = 0).
  Proof.
    intros He. exists (fun y => Rmin (Rmax (2 - euclid m y z * / e) 0) 1). split.
    - pose proof (potential_integrand m Omega _ ball (distance_potential m z)). tame_parts.
    - intros y. assert (E : euclid m y z = euclid m y z * / e * e) by (field; lra).
      revert E. generalize (euclid m y z * / e). intros q ->.
      unfold Rmin, Rmax. destruct (Rle_dec (2 - q) 0); destruct Rle_dec; repeat split; nra.
  Qed.

  (** Each anchor in turn gathers what is left of the density w around it. *)
  Lemma gather e anchors : 0 < e -> Forall D anchors -> forall w, integrand m Omega w ->
    (forall y, Omega y -> 0 <= w y /\ (w y = 0 \/ exists z, In z anchors /\ euclid m y z <= e)) ->
    exists nu, (forall p z, In (p, z) nu -> 0 < p /\ D z) /\ Sum_over nu fst = mu w /\
      forall psi, potential m psi -> Rabs (mu (fun y => w y * psi y) - mean nu psi) <= 2 * e * mu w.
  Proof.
    intros He. induction 1 as [|z anchors Hz _ IH]; intros w Hw covered.
    - assert (zero : forall y, Omega y -> w y = 0) by now intros y [_ [? | (? & [] & _)]]%covered.
      assert (none : Rabs (mu w) <= 0).
      { apply (integral_within m Omega); trivial. intros y ->%zero. split_Rabs; lra. }
      replace (mu w) with 0 by (split_Rabs; lra). exists []. split; [easy|]. split; [easy|].
      intros psi Hpsi%(potential_integrand m Omega psi ball). rewrite Rminus_0_r.
      apply (integral_within m Omega); tame_parts. intros y ->%zero. split_Rabs; lra.
    - (* The anchor z takes the part w h, and leaves the rest to the others. *)
      destruct (cutoff z e He) as (h & Hh & shape).
      set (taken := fun y => w y * h y). set (rest := fun y => w y * (1 - h y)).
      assert (Htaken : integrand m Omega taken) by (unfold taken; tame_parts).
      assert (Hrest : integrand m Omega rest) by (unfold rest; tame_parts).
      assert (positive : forall y, Omega y -> 0 <= taken y).
      { intros y [Hy _]%covered. apply Rmult_le_pos; [easy | apply shape]. }
      destruct (IH rest Hrest) as (nu & tokens & total & close).
      { intros y [Hy cases]%covered. destruct (shape y) as (range & one & _). unfold rest.
        split; [nra|]. destruct cases as [-> | (z' & [<- | later] & near)].
        - left. ring.
        - left. rewrite (one near). ring.
        - eauto. }
      assert (masses : mu w = 1 * mu taken + 1 * mu rest).
      { apply (integral_linear m Omega); trivial. intros. unfold taken, rest. ring. }
      assert (moved : forall psi, potential m psi ->
        Rabs (mu (fun y => w y * psi y) - (mu taken * psi z + mean nu psi)) <= 2 * e * mu w).
      { intros psi Hpsi. pose proof (potential_integrand m Omega psi ball Hpsi).
        assert (short : Rabs (mu (fun y => taken y * psi y - psi z * taken y))
                        <= mu (fun y => 2 * e * taken y)).
        { apply (integral_abs m Omega); tame_parts. intros y Hy%positive.
          specialize (Hpsi y z). apply Rabs_le_iff in Hpsi. apply Rabs_le.
          destruct (Rle_dec (euclid m y z) (2 * e)) as [near | far%Rnot_le_lt%shape].
          - clear - Hpsi Hy near. nra.
          - unfold taken. rewrite far. lra. }
        rewrite (integral_minus m Omega mu Hmu), !(integral_scale m Omega mu Hmu) in short
          by tame_parts.
        rewrite (integral_linear m Omega mu Hmu 1 (fun y => taken y * psi y)
                                                1 (fun y => rest y * psi y));
          [| tame_parts .. | intros; unfold taken, rest; ring].
        specialize (close psi Hpsi). rewrite masses. rewrite Rabs_le_iff in *. lra. }
      (* A token of mass 0 is left out. *)
      destruct (integral_above m Omega mu Hmu taken 0 Htaken positive) as [some | none].
      + exists ((mu taken, z) :: nu). split; [|split; [simpl; lra | exact moved]].
        intros p z' [[= <- <-] | later]; auto.
      + exists nu. split; [easy|]. split; [lra|]. intros psi Hpsi%moved.
        now rewrite <- none, Rmult_0_l, Rplus_0_l in Hpsi.
  Qed.

  Theorem near_a_list e : dense_in m D Omega -> 0 < e ->
    exists nu, context_on D nu /\ wasserstein_le m mu (mean nu) e.
  Proof.
    intros [inside dense] He.
    destruct (points_have_net m D) with (delta := e / 4) as (anchors & all & net); [|lra|].
    { apply ball_is_bounded. destruct ball as [r Hr]. exists r. auto. }
    destruct (gather (e / 2) anchors) with (w := fun _ : vec => 1) as (nu & tokens & total & close);
      [lra | easy | apply tame_const | |].
    - intros y Hy. split; [lra | right].
      destruct (dense y (e / 4) Hy) as (y' & (z & Hz & second)%net & first); [lra|].
      exists z. pose proof (euclid_triangle m y y' z). split; [easy | lra].
    - rewrite (proj1 Hmu) in *. exists nu. split; [easy|]. intros psi Hpsi%close.
      replace (fun y => 1 * psi y) with psi in Hpsi by (extensionality y; ring). lra.
  Qed.
End Gathering.
