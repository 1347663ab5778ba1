(** Formulas that are bounded and 1-Lipschitz, and the networks that compute them. *)

From Coq Require Import Reals List Lra Lia Psatz Classical.
From Lemmaformer Require Import Model Lipschitz Sums RealFacts Blocks Dot Means Formulas Anchors.
From Lemmaformer Require Import MaxMin.
From Lemmaformer Require Export SlidesTheorem3.
Import ListNotations.
Open Scope R_scope.

(** The networks in C_1 that we build: those of the formulas in density/Formulas.v. *)
Definition steady_formula (d : nat) (Omega : vec -> Prop) (f : context -> vec -> R) : Prop :=
  one_lipschitz d Omega f /\ formula d Omega f.

Lemma some_slope a b G : Rabs (b - a) <= G -> exists t, Rabs t <= 1 /\ a + t * G = b.
Proof.
  intros H. destruct (Req_dec G 0); [exists 0; split_Rabs; lra|]. exists ((b - a) / G).
  assert ((b - a) / G * G = b - a) by now field. split_Rabs; nra.
Qed.

Lemma slope_steady c t p q D : Rabs t <= 1 -> Rabs (p - q) <= D -> Rabs (c + t * p - (c + t * q))
  <= D.
Proof.
  intros Ht H. replace (c + t * p - _) with (t * (p - q)) by ring. rewrite <- (Rmult_1_l D).
  now apply Rabs_mult_le.
Qed.

(** Some plane of slope at most 1 rises by |x - x'| from x to x'. *)
Lemma steepest_plane d x x' : exists u, potential d (dot d u) /\
  dot d u x' - dot d u x = euclid d x x'.
Proof.
  set (v := fun i => x' i - x i). exists (normalised d v). split.
  - intros y z. rewrite <- dot_minus_right. eapply Rle_trans; [apply dot_le|].
    pose proof (normalised_short d v). pose proof (magnitude_nonneg d (fun i => y i - z i)).
    change (euclid d y z) with (magnitude d (fun i => y i - z i)). nra.
  - rewrite <- dot_minus_right, euclid_comm. unfold normalised. rewrite dot_scale_left.
    change (/ magnitude d v * square d v = magnitude d v). rewrite <- magnitude_square.
    destruct (Req_dec (magnitude d v) 0) as [-> |]; [ring | now field].
Qed.

Section Density.
  Variables (d : nat) (Omega : vec -> Prop).
  Hypothesis bounded : is_bounded d Omega.

  Lemma formula_plane u : formula d Omega (fun _ => dot d u).
  Proof. generalize (formula_affine d Omega u 0). apply formula_ext. intros. ring. Qed.

  (** Lemma 4 on Omega: maxima of minima of planes come near every potential. *)
  Lemma potential_formula psi delta : potential d psi -> 0 < delta ->
    exists phi, (potential d phi /\ formula d Omega (fun _ => phi)) /\
      forall y, Omega y -> Rabs (phi y - psi y) <= 0 + 2 * delta.
  Proof.
    intros Hpsi Hdelta.
    destruct (points_have_net d Omega bounded delta Hdelta) as (anchors & all & net).
    set (L := fun phi => potential d phi /\ formula d Omega (fun _ => phi)).
    (* Through the values of psi at any two points there is a 1-Lipschitz plane. *)
    assert (planes : forall p q, exists g, L g /\ g p = psi p /\ g q = psi q).
    { intros p q. destruct (steepest_plane d p q) as (u & Hu & rise).
      destruct (some_slope (psi p) (psi q) (euclid d p q)) as (t & Ht & E);
        [now rewrite euclid_comm|].
      exists (fun y => psi p - t * dot d u p + t * dot d u y). repeat split; [| | ring | nra].
      - intros y z. now apply slope_steady.
      - apply formula_plus; [apply formula_const | apply formula_scale, formula_plane]. }
    (* So a maximum of minima of planes fits psi on a finite net, and within 2 delta everywhere. *)
    apply (max_min vec Omega L) with (anchors := anchors); trivial.
    - intros g h [Hg ?] [Hh ?].
      split; [intros y z; now apply max_min_steady | now apply formula_max].
    - intros g h [Hg ?] [Hh ?].
      split; [intros y z; now apply max_min_steady | now apply formula_min].
    - intros p q _ _. destruct (planes p q) as (g & ? & ? & ?). exists g.
      split; [easy | split_Rabs; lra].
    - destruct (planes zeros zeros) as (g & ? & _). now exists g.
    - intros x (z & Hz & near)%net. exists z. repeat split; [easy | |intros g [Hg _]].
      all: now apply (Rle_trans _ (euclid d x z)).
  Qed.

  Local Notation steady := (steady_formula d Omega).

  Lemma steady_max f g : steady f -> steady g -> steady (fun mu x => Rmax (f mu x) (g mu x)).
  Proof.
    intros [[] ?] [[] ?].
    repeat split; intros; [apply max_min_steady; auto.. | now apply formula_max].
  Qed.

  Lemma steady_min f g : steady f -> steady g -> steady (fun mu x => Rmin (f mu x) (g mu x)).
  Proof.
    intros [[] ?] [[] ?].
    repeat split; intros; [apply max_min_steady; auto.. | now apply formula_min].
  Qed.

  (** The separator: a multiple of the mean of a potential, plus a plane in the query. *)
  Lemma separator phi mu x nu x' a b : potential d phi /\ formula d Omega (fun _ => phi) ->
    Rabs (b - a) <= mean nu phi - mean mu phi + euclid d x x' ->
    exists s, steady s /\ s mu x = a /\ s nu x' = b.
  Proof.
    intros [Hphi planes] (t & Ht & E)%some_slope.
    destruct (steepest_plane d x x') as (u & Hu & rise).
    exists (fun rho y => a - t * (mean mu phi + dot d u x) + t * (mean rho phi + dot d u y)).
    repeat split; [| | | ring | nra].
    - intros rho y y' _ _ _. apply slope_steady; [easy|]. specialize (Hu y y'). split_Rabs; lra.
    - intros rho rho' y r _ _ _ near. apply slope_steady; [easy|]. specialize (near phi Hphi).
      split_Rabs; lra.
    - apply formula_plus, formula_scale, formula_plus;
        [apply formula_const | now apply (formula_mean d Omega (fun _ => phi)) |
          apply formula_plane].
  Qed.

  (** If W_1(mu, nu) > r, then a maximum of minima of planes shows it. *)
  Lemma telling_potential mu nu r : context_on Omega mu -> context_on Omega nu ->
    ~ W1_le d mu nu r ->
    exists phi, (potential d phi /\ formula d Omega (fun _ => phi)) /\
      r <= mean nu phi - mean mu phi.
  Proof.
    intros Hmu Hnu far.
    assert (exists psi, potential d psi /\ r < mean nu psi - mean mu psi) as (psi & Hpsi & gap).
    { apply not_all_ex_not in far as [psi [Hpsi gap%Rnot_le_lt]%imply_to_and].
      destruct (Rle_dec (mean mu psi) (mean nu psi)); [exists psi | exists (fun y => -1 * psi y)].
      - split; [easy | split_Rabs; lra].
      - rewrite !mean_scale. split; [intros y z; specialize (Hpsi y z)|]; split_Rabs; lra. }
    destruct (potential_formula psi ((mean nu psi - mean mu psi - r) / 4)) as (phi & Hphi & near);
      [easy | lra |].
    exists phi. split; [easy|].
    generalize (mean_abs_le Omega mu Hmu _ _ near) (mean_abs_le Omega nu Hnu _ _ near).
    rewrite !mean_minus, !Rabs_le_iff. lra.
  Qed.

  Lemma separating_formula mu x nu x' a b : context_on Omega mu -> context_on Omega nu ->
    ~ W1_le d mu nu (Rabs (a - b) - euclid d x x') -> exists s, steady s /\ s mu x = a /\
      s nu x' = b.
  Proof.
    intros Hmu Hnu (phi & Hphi & gap)%telling_potential; trivial.
    apply (separator phi); [easy|]. rewrite Rabs_minus_sym. lra.
  Qed.

  Lemma steady_const b : steady (fun _ _ => b).
  Proof.
    repeat split; [| |apply formula_const]; intros *; rewrite Rminus_diag_eq, Rabs_R0 by easy.
    - intros. apply sqrt_pos.
    - intros _ _ _ near. eapply Rle_trans; [apply Rabs_pos | apply (near (fun _ => 0))].
      intros. rewrite Rminus_0_r, Rabs_R0. apply sqrt_pos.
  Qed.

  Lemma both_arguments F mu x nu x' r : one_lipschitz d Omega F ->
    context_on Omega mu -> context_on Omega nu -> Omega x -> Omega x' -> W1_le d mu nu r ->
    Rabs (F mu x - F nu x') <= r + euclid d x x'.
  Proof.
    intros [query measure] Hmu Hnu Hx Hx' near.
    specialize (query nu x x' Hnu Hx Hx'). specialize (measure mu nu x r Hmu Hnu Hx near).
    split_Rabs; lra.
  Qed.

  (** Bring the target's second value a little closer to the first, and a separator takes both. *)
  Lemma two_inputs F mu x nu x' e : one_lipschitz d Omega F -> 0 < e ->
    context_on Omega mu -> context_on Omega nu -> Omega x -> Omega x' ->
    exists s, steady s /\ s mu x = F mu x /\ Rabs (s nu x' - F nu x') <= e.
  Proof.
    intros HF He Hmu Hnu Hx Hx'. destruct (Req_dec (F mu x) (F nu x')) as [E | differ].
    - exists (fun _ _ => F mu x). split; [apply steady_const | split_Rabs; lra].
    - destruct (make_room (F mu x) (F nu x') (Rabs (F mu x - F nu x')) e) as (b & room & near);
        [apply Rle_refl | apply Rabs_pos_lt; lra | easy |].
      destruct (separating_formula mu x nu x' (F mu x) b) as (s & Hs & E & <-); eauto.
      intros close%(both_arguments F mu x nu x'); trivial. lra.
  Qed.

  Theorem steady_formulas_are_dense F eps : one_lipschitz d Omega F -> 0 < eps ->
    exists f, steady f /\ forall mu x, context_on Omega mu -> Omega x ->
      Rabs (f mu x - F mu x) <= eps.
  Proof.
    intros HF Heps. destruct (inputs_have_net d Omega bounded (eps / 5)) as (anchors & all & net);
      [lra|].
    edestruct (max_min _ (fun p => context_on Omega (fst p) /\ Omega (snd p))
      (fun g => steady (fun mu x => g (mu, x))) (fun p => F (fst p) (snd p)) (eps / 5)
        (2 * (eps / 5)))
      with (anchors := anchors) as (g & Hg & near); trivial.
    - intros g h. apply steady_max.
    - intros g h. apply steady_min.
    - intros [mu x] [nu x'] [] [].
      destruct (two_inputs F mu x nu x' (eps / 5)) as (s & Hs & E & near); trivial; [lra|].
      exists (fun p => s (fst p) (snd p)). simpl. split; [easy | split_Rabs; lra].
    - exists (fun _ => 0). apply steady_const.
    - intros [mu x] Hp. destruct (net _ Hp) as ([nu x'] & Hz & close & near). exists (nu, x').
      rewrite Forall_forall in all. destruct Hp, (all _ Hz). simpl in *.
      repeat split; [easy | | intros g [Hg _]].
      + pose proof (both_arguments F mu x nu x' (eps / 5)). intuition lra.
      + pose proof (both_arguments _ mu x nu x' (eps / 5) Hg). intuition lra.
    - exists (fun mu x => g (mu, x)). split; [easy|]. intros mu x Hmu Hx.
      specialize (near (mu, x) (conj Hmu Hx)). simpl in near. lra.
  Qed.

  Lemma steady_network f : steady f -> lipschitz_transformer d Omega f.
  Proof. intros []. split; [easy | now apply formula_network]. Qed.
End Density.
